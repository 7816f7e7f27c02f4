/* Parity across packets: the XOR of some earlier sealed packets, and of their sizes. Each one is an
 * equation, and a receiver solves them for the packets that it lacks. */
#pragma once

#include "link/repair/bundle.h"
#include "link/repair/history.h"

/* Leaves out of `serials` the packets that are not there. Returns the part's size, or 0. */
size_t sv_parity_plan(const SvHistory *history, SvSerials *serials);
void sv_parity_write(const SvHistory *history, SvSerials serials, size_t size, SvBundle *bundle);

typedef struct SvSolver SvSolver;

SvSolver *sv_solver_new(void);
void sv_solver_free(SvSolver *solver);
/* A packet that has opened, as it was when sealed. */
void sv_solver_know(SvSolver *solver, uint16_t serial, const uint8_t *data, size_t size);
/* False for a part that is malformed. */
bool sv_solver_take(SvSolver *solver, SvReader *part);
/* How many packets back the latest parity covers, or 0 if parity has stopped. */
int sv_solver_reach(const SvSolver *solver);
/* The size of the oldest packet that has been rebuilt, or 0 if there is none. */
size_t sv_solver_next(SvSolver *solver, uint8_t packet[SV_MAX_REPAIRED]);
/* For when a rebuilt packet does not open: some equation was false. */
void sv_solver_forget(SvSolver *solver);
