/* Key and ciphertext are large beside all else that a link sends, and would choke a thin link if a
 * timer repeated them. So a timer repeats only a small query, and the receipt for that says which
 * blocks are missing. */
#include "link/quantum/exchange.h"

#include "core/vault.h"
#include "link/quantum/kem.h"
#include "link/quantum/policy.h"

enum { BLOCK = 32, PIECE_HEADER = 3, CHUNK_HEADER = 2, BURSTS = 8 };
enum { LARGEST_PIECE = 19, SMALL_PIECE = 4 }; /* in blocks */

#define SLOW_PARCEL (40 * SV_MS)

G_STATIC_ASSERT(SV_KEM_KEY_SIZE % BLOCK == 0 && SV_KEM_CIPHERTEXT_SIZE % BLOCK == 0);

/* The key or the ciphertext, on its way. */
typedef struct {
  uint8_t bytes[SV_KEM_KEY_SIZE];
  int blocks;
  uint64_t missing; /* at its receiver, a bit for each block */
} Parcel;

struct SvExchange {
  SvSession *session;
  Parcel out, in;
  SvKemSecretKey *secret_key; /* the responder's, until it is used */
  bool mixed;
  bool burst_is_due;
  uint8_t burst; /* counts them, so that a receipt can say which one it follows */
  int piece_blocks;
  uint64_t missing_at_burst;
  SvBudget bursts;
  SvTime next_query, progress, first_piece;
  bool came_slowly;
  GQueue put_off; /* of GBytes */
};

static uint64_t run_of(int first, int count) {
  return (((uint64_t)1 << count) - 1) << first;
}

static void expect(Parcel *parcel, size_t size) {
  parcel->blocks = (int)(size / BLOCK);
  parcel->missing = run_of(0, parcel->blocks);
}

static SvTime query_interval(const SvSession *session) {
  return session->local->settings.heartbeat_interval / 3;
}

SvExchange *sv_exchange_new(SvSession *session, SvTime now) {
  if (!sv_quantum_is_agreed(session->local, session->greeting.features))
    return NULL;
  SvExchange *exchange = g_new(SvExchange, 1);
  *exchange = (SvExchange){.session = session,
                           .burst_is_due = true,
                           .piece_blocks = LARGEST_PIECE,
                           .bursts = sv_budget(BURSTS, query_interval(session)),
                           .first_piece = SV_NEVER,
                           .progress = now};
  expect(&exchange->in, session->initiator ? SV_KEM_KEY_SIZE : SV_KEM_CIPHERTEXT_SIZE);
  if (session->initiator)
    return exchange;
  exchange->secret_key = sv_vault_new(SvKemSecretKey);
  if (sv_kem_generate(exchange->out.bytes, exchange->secret_key, session->local->random))
    expect(&exchange->out, SV_KEM_KEY_SIZE);
  return exchange;
}

void sv_exchange_free(SvExchange *exchange) {
  if (!exchange)
    return;
  sv_vault_free(exchange->secret_key);
  g_queue_clear_full(&exchange->put_off, (GDestroyNotify)g_bytes_unref);
  g_free(exchange);
}

bool sv_exchange_is_pending(const SvExchange *exchange) {
  return exchange && !exchange->mixed;
}

/* In cells, media would overtake the ciphertext that opens it. On a thin link it would queue behind
 * it, and rate control would take that queue for the path's own delay. */
bool sv_exchange_holds_back_media(const SvExchange *exchange) {
  if (!exchange)
    return false;
  bool crowded = exchange->came_slowly || exchange->session->local->settings.masquerade;
  return !exchange->mixed || (crowded && exchange->out.missing);
}

bool sv_exchange_has_stalled(const SvExchange *exchange, SvTime now) {
  SvTime patience = MAX(SV_LEAST_TIME_TO_LOSE, 30 * query_interval(exchange->session));
  return (!exchange->mixed || exchange->out.missing) && now - exchange->progress >= patience;
}

bool sv_exchange_put_off(SvExchange *exchange, const SvReader *message) {
  if (exchange->put_off.length == SV_MAX_STREAMS)
    return false;
  g_queue_push_tail(&exchange->put_off, g_bytes_new(message->at, message->left));
  return true;
}

GBytes *sv_exchange_next_put_off(SvExchange *exchange) {
  return exchange->mixed ? g_queue_pop_head(&exchange->put_off) : NULL;
}

/* A piece that spans many cells would be lost with any of them. */
static int blocks_in_a_piece(const SvExchange *exchange) {
  const SvSession *session = exchange->session;
  if (!session->local->settings.masquerade)
    return exchange->piece_blocks;
  return MIN((int)(session->packer.room - CHUNK_HEADER - PIECE_HEADER) / BLOCK,
             exchange->piece_blocks);
}

static void send_missing(SvExchange *exchange, SvTime now) {
  const Parcel *parcel = &exchange->out;
  /* If a burst brought nothing, the path's MTU or its buffer may be too small for these pieces. */
  if (parcel->missing == exchange->missing_at_burst)
    exchange->piece_blocks = MAX(exchange->piece_blocks / 2, SMALL_PIECE);
  exchange->missing_at_burst = parcel->missing;
  int most = blocks_in_a_piece(exchange);
  for (int first = 0, count; first < parcel->blocks; first += MAX(count, 1)) {
    for (count = 0; count < most && parcel->missing & run_of(first + count, 1);)
      count++;
    if (count == 0)
      continue;
    SvMessage piece;
    SvWriter *out = sv_message_start(&piece, SV_MESSAGE_KEM_PIECE, -1);
    sv_write8(out, (uint8_t)first);
    sv_write8(out, (uint8_t)count);
    sv_write_bytes(out, parcel->bytes + (size_t)first * BLOCK, (size_t)count * BLOCK);
    sv_session_send(exchange->session, &piece, now);
  }
}

SvTime sv_exchange_tick(SvExchange *exchange, SvTime now) {
  SvSession *session = exchange->session;
  if (!exchange->out.missing || !sv_paths_route(&session->paths))
    return SV_NEVER;
  if (exchange->burst_is_due && sv_budget_spend(&exchange->bursts, now)) {
    send_missing(exchange, now);
    exchange->burst++;
    exchange->burst_is_due = false;
    exchange->next_query = now;
  }
  if (now >= exchange->next_query) {
    SvMessage query;
    sv_write8(sv_message_start(&query, SV_MESSAGE_KEM_QUERY, -1), exchange->burst);
    sv_session_send(session, &query, now);
    exchange->next_query = now + query_interval(session);
  }
  return exchange->next_query;
}

static bool find_secret(SvExchange *exchange, uint8_t secret[SV_KEY_SIZE]) {
  if (!exchange->session->initiator)
    return sv_kem_decapsulate(secret, exchange->in.bytes, exchange->secret_key);
  if (!sv_kem_encapsulate(exchange->out.bytes, secret, exchange->in.bytes,
                          exchange->session->local->random))
    return false;
  expect(&exchange->out, SV_KEM_CIPHERTEXT_SIZE);
  return true;
}

static bool conclude(SvExchange *exchange, SvTime now) {
  uint8_t secret[SV_KEY_SIZE];
  exchange->mixed = find_secret(exchange, secret);
  if (exchange->mixed) {
    sv_session_mix(exchange->session, secret, now);
    SV_LOG(exchange->session->notifier, STORY, "the post-quantum secret is mixed in");
  }
  sv_wipe(&secret);
  sv_vault_free(g_steal_pointer(&exchange->secret_key));
  return exchange->mixed;
}

static bool take_piece(SvExchange *exchange, SvReader *body, SvTime now) {
  Parcel *parcel = &exchange->in;
  int first = sv_read8(body), count = sv_read8(body);
  const uint8_t *bytes = sv_read_bytes(body, (size_t)count * BLOCK);
  if (body->failed || count == 0 || first + count > parcel->blocks)
    return false;
  /* Only who has the whole key can send a ciphertext. */
  if (!exchange->session->initiator)
    exchange->out.missing = 0;
  if (!(parcel->missing & run_of(first, count)))
    return true;
  memcpy(parcel->bytes + (size_t)first * BLOCK, bytes, (size_t)count * BLOCK);
  parcel->missing &= ~run_of(first, count);
  exchange->progress = now;
  exchange->first_piece = MIN(exchange->first_piece, now);
  exchange->came_slowly = now - exchange->first_piece > SLOW_PARCEL;
  return parcel->missing || conclude(exchange, now);
}

static bool take_query(SvExchange *exchange, SvReader *body, SvTime now) {
  SvMessage receipt;
  SvWriter *out = sv_message_start(&receipt, SV_MESSAGE_KEM_RECEIPT, -1);
  sv_write8(out, sv_read8(body));
  sv_write64(out, exchange->in.missing);
  if (!body->failed)
    sv_session_send(exchange->session, &receipt, now);
  return !body->failed;
}

static bool take_receipt(SvExchange *exchange, SvReader *body, SvTime now) {
  uint8_t burst = sv_read8(body);
  uint64_t missing = sv_read64(body);
  if (body->failed)
    return false;
  if (exchange->out.missing & ~missing)
    exchange->progress = now;
  bool held = sv_exchange_holds_back_media(exchange);
  exchange->out.missing &= missing;
  if (held && !sv_exchange_holds_back_media(exchange))
    exchange->session->started = now;
  exchange->burst_is_due |= burst == exchange->burst;
  return true;
}

bool sv_exchange_take(SvExchange *exchange, SvMessageType type, SvReader *body, SvTime now) {
  switch (type) {
  case SV_MESSAGE_KEM_PIECE:
    return take_piece(exchange, body, now);
  case SV_MESSAGE_KEM_QUERY:
    return take_query(exchange, body, now);
  case SV_MESSAGE_KEM_RECEIPT:
    return take_receipt(exchange, body, now);
  default:
    return false;
  }
}
