/* A PulseAudio microphone with all its inputs, in their own order. pulsesrc can only ask for a mix
 * by loudspeaker positions, which drops the inputs of an audio interface or gives silence. */
#pragma once

#include <gst/gst.h>

/* Takes a floating element. For a pulsesrc it gives one of ours on the same device, and any other
 * it gives back. */
GstElement *sv_pulse_input_in_place_of(GstElement *element);
