/* The link between two ends, as gst/link runs it. Cryptography is taken as perfect.
 *
 * The network is the set of all messages ever sent. Any of them may arrive at any time, again and
 * again or never, which covers loss, repeats and reordering. Any timer may fire at any time.
 *
 * Progress is checked from every state that this can reach: there the network heals, the timers
 * keep their real pace, and the link must be back within a fixed number of redial intervals.
 *
 * There are three parts, joined by one fact that the first shows and the others assume: an end
 * never takes up a session twice.
 *
 * Each FAULT_ macro leaves out one rule, so that a check must fail. */

#define BIT(n) (1 << (n))
#define HAS(set, n) (((set) >> (n)) & 1)
#define WHEN(condition) if :: !(condition) -> skip :: else ->
#define END fi

#ifdef ROUNDS
#include "rounds.pml"
#elif defined(EXCHANGE)
#include "exchange.pml"
#else
#include "handshakes.pml"
#endif
