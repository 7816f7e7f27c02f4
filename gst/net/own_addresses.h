/* The addresses at which others may reach a socket. */
#pragma once

#include "link/path/slot.h"
#include "net/udp.h"

/* Adds them to `offer`. */
void sv_list_own_addresses(const SvUdp *udp, SvOffer *offer);
