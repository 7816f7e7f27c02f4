/* Each story lets a seed choose its cast and what befalls them, for `length` of virtual time. */
#pragma once

#include "link/local.h"
#include "sim/world.h"

void sim_tell_call(SimWorld *world, SvTime length);
void sim_tell_line(SimWorld *world, SvTime length);
void sim_tell_hub(SimWorld *world, SvTime length);
void sim_tell_broadcast(SimWorld *world, SvTime length);
void sim_tell_ways(SimWorld *world, SvTime length);

/* By the seed, one of the keyings that can tell a stranger from a friend. */
const SvKeying *sim_closed_keying(const SimWorld *world);

void sim_pass_time(SimWorld *world, SvTime least, SvTime most);

/* Ends the run unless each of the two that talks is heard by the other within `limit`. `cause`
 * completes "speech was not back within 1 s of". */
void sim_expect_speech(SimNode *one, SimNode *other, SvTime limit, const char *cause);

/* `host` takes a new authorized list, of the parties whose bits are set. */
void sim_authorize(SimNode *host, unsigned parties);
