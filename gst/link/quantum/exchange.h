/* The post-quantum exchange of one session. The responder sends an ML-KEM key and the initiator a
 * ciphertext, in sealed messages, and each mixes the secret into the session's keys. */
#pragma once

#include "link/session/session.h"

typedef struct SvExchange SvExchange;

/* NULL if the session is to go without one. */
SvExchange *sv_exchange_new(SvSession *session, SvTime now);
/* Takes NULL. */
void sv_exchange_free(SvExchange *exchange);

/* While it is pending, no stream of the peer's may start. Both take NULL. */
bool sv_exchange_is_pending(const SvExchange *exchange);
bool sv_exchange_holds_back_media(const SvExchange *exchange);
bool sv_exchange_has_stalled(const SvExchange *exchange, SvTime now);

/* An install may overtake the ciphertext, and speech would be lost until it is repeated. So a few
 * messages are kept while the exchange is pending. They come back afterwards, and then NULL. */
bool sv_exchange_put_off(SvExchange *exchange, const SvReader *message);
GBytes *sv_exchange_next_put_off(SvExchange *exchange);

SvTime sv_exchange_tick(SvExchange *exchange, SvTime now);
/* False for a message that makes no sense. */
bool sv_exchange_take(SvExchange *exchange, SvMessageType type, SvReader *body, SvTime now);
