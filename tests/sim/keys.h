/* Credentials for the simulation's parties. Parties 0 and 1 trust each other, and so does party 2,
 * which is a second caller with a right key. Party 3 is trusted by nobody. */
#pragma once

#include "link/keying/keying.h"

enum { SIM_SECOND_CALLER = 2, SIM_INTRUDER = 3, SIM_PARTIES };
#define SIM_TRUSTED ((1u << SIM_INTRUDER) - 1)

/* Those of this build; it ends with NULL. */
extern const SvKeying *const sim_keyings[];

/* A list of those trusted parties whose bits are set. It is never freed. */
SvAuthorized *sim_authorized(const SvKeying *keying, unsigned parties);

/* They borrow their keys, so they need no clearing. */
SvCredentials sim_credentials(const SvKeying *keying, int party);
