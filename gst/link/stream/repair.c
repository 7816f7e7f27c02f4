#include "link/stream/repair.h"

#include "link/stream/receiver-private.h"
#include "link/stream/sender-private.h"

/* A receipt waits this long for a packet of this end's, if one is likely to come. */
#define LONGEST_RIDE (22 * SV_MS)
/* A larger datagram may not fit beside the next one in a shallow buffer. */
enum { MOST_ON_NARROW_PATH = 280 };

/* Receipts for good packets are a load too. */
static bool is_frugal(const SvSender *sender) {
  return sender && sender->supplier && sender->capacity.limit.rate > 0 &&
         !sv_allowance_is_ample(&sender->supplier->allowance);
}

static SvTime receipt_deadline(const SvStreams *streams, int stream, bool may_wait, SvTime now) {
  const SvSender *sender = streams->senders[stream];
  if (!streams->receivers[stream] || !sv_streams_ask(streams))
    return SV_NEVER;
  may_wait &= sender && sender->on_own_port && now - sender->load.latest.time < 3 * LONGEST_RIDE;
  return sv_asker_deadline(&streams->receivers[stream]->asker, may_wait ? LONGEST_RIDE : 0,
                           is_frugal(sender), now);
}

static void add_receipt(SvStreams *streams, int stream, SvBundle *bundle, SvTime now) {
  SvReceipt receipt = sv_asker_give_receipt(&streams->receivers[stream]->asker,
                                            is_frugal(streams->senders[stream]), now);
  sv_bundle_add_receipt(bundle, &receipt);
}

static size_t add_repairs(SvSender *sender, SvBundle *bundle, bool rides, SvTime now) {
  size_t before = bundle->out.size;
  if (!sender || !sender->supplier || sender->streams->held)
    return 0;
  int count = sv_supplier_write(sender->supplier, bundle, rides, sender->load.spacing, now);
  sender->repairs += count;
  return bundle->out.size - before - (size_t)count * SV_PART_HEADER;
}

/* `paid` is what the allowance has been charged already. */
static void account(SvSender *sender, size_t added, size_t paid) {
  if (!sender)
    return;
  sv_load_note_extra(&sender->load, added);
  if (sender->supplier)
    sv_allowance_charge(&sender->supplier->allowance, added - paid);
}

bool sv_repair_wrap(SvStreams *streams, int stream, const uint8_t *data, size_t size,
                    SvRepairWay way, SvBundle *bundle, SvTime now) {
  SvSender *sender = sv_streams_sender(streams, stream);
  uint16_t serial;
  sender->on_own_port = true;
  if (sender->supplier && sv_supplier_identify(sender->supplier, data, size, &serial))
    sv_sender_note_departure(sender, serial, size, now);
  size_t taken = SV_BUNDLE_OVERHEAD + SV_PART_HEADER + size;
  size_t most =
      MIN(way.room, sender->capacity.limit.rate > 0 ? MOST_ON_NARROW_PATH : SV_MAX_CONTROL);
  if (!streams->repairs || !way.rides || taken >= most)
    return false;
  sv_bundle_start(bundle, stream, most - taken);
  /* First, because a player must not see the fresh packet and give up on the gap before it. */
  size_t paid = add_repairs(sender, bundle, true, now);
  if (receipt_deadline(streams, stream, false, now) <= now)
    add_receipt(streams, stream, bundle, now);
  if (sv_bundle_is_empty(bundle))
    return false;
  sv_write_bytes(sv_bundle_add(bundle, SV_PART_FRESH, size), data, size);
  sv_bundle_finish(bundle, way.key);
  account(sender, bundle->out.size - size, paid);
  return true;
}

bool sv_repair_next(SvStreams *streams, int stream, SvRepairWay way, SvBundle *bundle, SvTime now) {
  SvSender *sender = streams->senders[stream];
  size_t most = SV_MAX_CONTROL;
  /* A packet that is larger goes alone. */
  if (sender && sender->supplier && sender->supplier->allowance.packet > SV_MAX_CONTROL / 2.0)
    most = SV_MAX_REPAIRED + SV_BUNDLE_OVERHEAD + 2 * SV_PART_HEADER;
  /* A cell keeps room for the next packet. */
  size_t kept = sender && sender->supplier && sender->on_own_port && way.room != SIZE_MAX
                    ? (size_t)sender->supplier->allowance.packet
                    : 0;
  most = MIN(way.room - MIN(way.room, kept), most);
  sv_bundle_start(bundle, stream, most - MIN(most, SV_BUNDLE_OVERHEAD));
  size_t paid = add_repairs(sender, bundle, false, now);
  if (receipt_deadline(streams, stream, way.rides && paid == 0, now) <= now)
    add_receipt(streams, stream, bundle, now);
  if (sv_bundle_is_empty(bundle))
    return false;
  sv_bundle_finish(bundle, way.key);
  account(sender, bundle->out.size + SV_UDP_OVERHEAD, paid);
  return true;
}

SvTime sv_repair_deadline(const SvStreams *streams, int stream, SvRepairWay way, SvTime now) {
  const SvSender *sender = streams->senders[stream];
  SvTime next = receipt_deadline(streams, stream, way.rides, now);
  if (sender && sender->supplier && !streams->held)
    next = sv_earlier(next, sv_supplier_deadline(sender->supplier, now));
  return next;
}

static bool take_parity(SvReceiver *receiver, SvReader *part, SvArrival arrival) {
  uint8_t packet[SV_MAX_REPAIRED];
  if (!receiver->solver)
    receiver->solver = sv_solver_new();
  bool valid = sv_solver_take(receiver->solver, part);
  for (size_t size; (size = sv_solver_next(receiver->solver, packet));) {
    SvOpenResult result = sv_receiver_take(receiver, packet, size, arrival);
    if (result == SV_OPEN_FORGED || result == SV_OPEN_MALFORMED)
      sv_solver_forget(receiver->solver);
  }
  return valid;
}

static bool take_receipt(SvSender *sender, SvReader *part, unsigned flags, SvTime now) {
  SvReceipt receipt;
  if (!sv_receipt_read(part, flags, &receipt) || !sender || !sender->supplier)
    return false;
  sv_alarm_ring(sender->streams->alarm);
  return sv_resender_take(&sender->supplier->resender, &receipt, now);
}

static bool take_part(SvStreams *streams, const SvBundleReader *bundle, SvPartKind kind,
                      SvReader *part, SvArrival arrival) {
  SvReceiver *receiver = streams->receivers[bundle->stream];
  arrival.repaired = kind != SV_PART_FRESH;
  if (kind == SV_PART_RECEIPT)
    return take_receipt(streams->senders[bundle->stream], part, bundle->flags, arrival.time);
  if (kind > SV_PART_RECEIPT)
    return true;
  if (!receiver || !receiver->authenticates)
    return false;
  if (kind == SV_PART_PARITY)
    return take_parity(receiver, part, arrival);
  SvOpenResult result = sv_receiver_take(receiver, part->at, part->left, arrival);
  return result == SV_OPENED || (result == SV_OPEN_REPLAYED && arrival.repaired);
}

bool sv_repair_take(SvStreams *streams, const uint8_t *data, size_t size, SvArrival arrival) {
  SvBundleReader bundle;
  SvPartKind kind;
  bool valid = true;
  if (!streams->repairs || !sv_bundle_read(&bundle, data, size))
    return false;
  SvReceiver *receiver = streams->receivers[bundle.stream];
  if (receiver)
    sv_meter_note_datagram(&receiver->meter, size, arrival.time);
  if (receiver && bundle.flags & SV_BUNDLE_WANTS_RECEIPTS)
    sv_asker_note_wish(&receiver->asker, arrival.time);
  for (SvReader part; sv_bundle_next(&bundle, &kind, &part);)
    valid &= take_part(streams, &bundle, kind, &part, arrival);
  return valid && !bundle.parts.failed;
}
