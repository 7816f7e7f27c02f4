#include "elements/station/options.h"

#include "core/error.h"
#include "core/limits.h"
#include "link/quantum/kem.h"

#define FLAGS                                                                                      \
  (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)
#define EXPEDITED_FORWARDING 46

static const GEnumValue on_link_lost_values[] = {
    {FALSE, "Wipe the keys and go on dialling or listening", "redial"},
    {TRUE, "Shut the call down with an error", "error"},
    {0}};
static const GEnumValue control_cipher_values[] = {
    {SV_CONTROL_CHACHA20_POLY1305, "ChaCha20-Poly1305", "chacha20-poly1305"},
    {SV_CONTROL_BLOWFISH, "Blowfish with HMAC-SHA-256, after the BoAT paper (weak)", "blowfish"},
    {0}};
static const GEnumValue repair_values[] = {
    {SV_REPAIR_AUTO, "Resend, or send parity ahead on a long path, while there is loss", "auto"},
    {SV_REPAIR_OFF, "Neither send repairs nor ask for them", "off"},
    {SV_REPAIR_AHEAD, "Always send parity ahead, which doubles the rate; for a broadcast", "ahead"},
    {0}};
static const GEnumValue post_quantum_values[] = {
    {SV_POST_QUANTUM_AUTO, "Whenever both ends can", "auto"},
    {SV_POST_QUANTUM_REQUIRED, "Refuse a peer that cannot", "required"},
    {SV_POST_QUANTUM_OFF, "Never", "off"},
    {0}};
static const GEnumValue multipath_values[] = {
    {SV_DUPLICATE, "Send on all paths, so that none is missed", "duplicate"},
    {SV_FAILOVER, "Send on the best, and keep the others warm", "failover"},
    {0}};
static const GEnumValue transport_values[] = {
    {FALSE, "On the channel's UDP port", "udp"},
    {TRUE, "On the TCP port of the same number, as the bare-PC softphone does", "tcp"},
    {0}};

/* How a property is offered, and what it is in SvOptions. */
typedef enum {
  TEXT,         /* char * */
  FLAG,         /* bool */
  SWITCH,       /* gboolean */
  NUMBER,       /* unsigned */
  INTEGER,      /* int */
  SIZE,         /* size_t */
  MILLISECONDS, /* SvTime */
  CHOICE,       /* an enum, whose first value is the default */
} Kind;

typedef struct {
  const char *name;
  unsigned users;
  Kind kind;
  size_t offset;
  const char *blurb;
  guint least, most, usual;
  const char *type_name;
  const GEnumValue *choices;
} Option;

#define AT(field) offsetof(SvOptions, field)
#define CHANNEL SV_FOR_CHANNEL
#define HUB SV_FOR_HUB
#define BOTH (SV_FOR_CHANNEL | SV_FOR_HUB)

static const Option table[] = {
    {"address", BOTH, TEXT, AT(net.address),
     .blurb = "The local IP address to listen on, or a broadcast's group; unset for all"},
    {"port", BOTH, NUMBER, AT(net.port),
     .blurb = "The local UDP port; 0 for any free one, which needs a peer or a relay",
     .most = 65535},
    {"peer", CHANNEL, TEXT, AT(net.peer),
     .blurb = "HOST:PORT to dial, with an IPv6 address in brackets, or a name at the relay; "
              "several with commas between"},
    {"interfaces", BOTH, TEXT, AT(net.interfaces),
     .blurb = "The network interfaces to use, with commas between; unset to follow the routes"},
    {"multipath", BOTH, CHOICE, AT(link.multipath), .blurb = "How several paths are used",
     .type_name = "SvMultipath", .choices = multipath_values},
    {"relay", BOTH, TEXT, AT(net.relay),
     .blurb = "HOST:PORT of a 'securevoice relay', where ends behind routers meet"},
    {"relay-key-file", BOTH, TEXT, AT(files[SV_SECRET_RELAY_KEY]),
     .blurb = "The relay's key, which is not the call's"},
    {"listen-as", BOTH, TEXT, AT(net.listen_as),
     .blurb = "The name under which this end can be called at the relay"},
    {"key-file", BOTH, TEXT, AT(files[SV_SECRET_KEY]),
     .blurb = "A shared key from 'securevoice keygen'"},
    {"passphrase-file", BOTH, TEXT, AT(files[SV_SECRET_PASSPHRASE]),
     .blurb = "A file whose one line is a shared passphrase"},
    {"identity-file", BOTH, TEXT, AT(files[SV_SECRET_IDENTITY]),
     .blurb =
         "This end's identity from 'securevoice keygen --identity', or its RSA private key in PEM"},
    {"authorized-file", BOTH, TEXT, AT(files[SV_SECRET_AUTHORIZED]),
     .blurb = "The public keys of the peers that are let in; removing one ends its call"},
    {"listen-only-file", HUB, TEXT, AT(files[SV_SECRET_LISTEN_ONLY]),
     .blurb = "A second authorized file, whose peers may listen but are never heard"},
    {"callee", CHANNEL, TEXT, AT(callee),
     .blurb =
         "The name, in the authorized file, of the peer to call; needed if the file holds several"},
    {"password-file", BOTH, TEXT, AT(files[SV_SECRET_PASSWORD]),
     .blurb = "A file whose one line opens a password-protected identity-file"},
    {"spoken-code", CHANNEL, SWITCH, AT(spoken_code),
     .blurb = "Share no secret, and show four words for both users to compare"},
    {"auto-answer", CHANNEL, FLAG, AT(link.auto_answer),
     .blurb = "Under a spoken code, talk to the first caller without being answered"},
    {"repair", BOTH, CHOICE, AT(link.repair), .blurb = "How lost RTP packets are made good",
     .type_name = "SvRepair", .choices = repair_values},
    {"post-quantum", BOTH, CHOICE, AT(link.post_quantum),
     .blurb = "When to mix an ML-KEM-768 secret into the media keys", .type_name = "SvPostQuantum",
     .choices = post_quantum_values},
    {"broadcast", CHANNEL, SWITCH, AT(net.broadcast),
     .blurb = "One way to any number of listeners, under key-file; the end with peer sends"},
    {"max-callers", HUB, NUMBER, AT(link.max_peers),
     .blurb = "Callers at once; one more is told that the hub is full", .least = 1,
     .most = SV_MAX_CALLERS, .usual = 256},
    {"rekey-interval", BOTH, MILLISECONDS, AT(link.rekey_interval),
     .blurb = "Mean time between new media keys, in ms", .least = SV_MIN_REKEY_MS,
     .most = SV_MAX_REKEY_MS, .usual = SV_USUAL_REKEY_MS},
    {"heartbeat-interval", BOTH, MILLISECONDS, AT(link.heartbeat_interval),
     .blurb = "Longest time without sending, in ms; redialling scales with it",
     .least = SV_MIN_HEARTBEAT_MS, .most = SV_MAX_HEARTBEAT_MS, .usual = SV_USUAL_HEARTBEAT_MS},
    {"max-failed-rounds", BOTH, NUMBER, AT(link.max_failed_rounds),
     .blurb = "Failed rounds in a row, over at least 10 s, that lose the link", .least = 1,
     .most = 100000, .usual = SV_USUAL_FAILED_ROUNDS},
    {"on-link-lost", CHANNEL, CHOICE, AT(error_on_loss),
     .blurb = "What to do when the link is lost", .type_name = "SvOnLinkLost",
     .choices = on_link_lost_values},
    {"persistent", CHANNEL, FLAG, AT(link.persistent),
     .blurb = "Wait for the next call when the peer hangs up, instead of ending"},
    {"key-log-file", BOTH, TEXT, AT(key_log_file),
     .blurb = "Append every media key to this file, for debugging"},
    {"control-cipher", BOTH, CHOICE, AT(link.control_cipher),
     .blurb = "The cipher of the sync rounds; the same at both ends",
     .type_name = "SvControlCipher", .choices = control_cipher_values},
    {"handshake-transport", BOTH, CHOICE, AT(net.tcp),
     .blurb = "Where the handshake runs; all else stays on UDP",
     .type_name = "SvHandshakeTransport", .choices = transport_values},
    {"dscp", BOTH, INTEGER, AT(net.dscp),
     .blurb = "The DSCP of sent packets; 46 is Expedited Forwarding", .most = 63,
     .usual = EXPEDITED_FORWARDING},
    {"masquerade", BOTH, FLAG, AT(link.masquerade),
     .blurb = "Send control and the sink pads' media in packets of one size and rate"},
    {"masquerade-size", BOTH, SIZE, AT(link.cell_size), .blurb = "Bytes in each masqueraded packet",
     .least = SV_MIN_CELL, .most = SV_MAX_CELL, .usual = SV_USUAL_CELL},
    {"masquerade-interval", BOTH, MILLISECONDS, AT(link.cell_interval),
     .blurb = "Time between masqueraded packets, in ms", .least = 2, .most = 1000,
     .usual = SV_USUAL_CELL_MS},
    {"multicast-ttl", CHANNEL, NUMBER, AT(net.multicast_ttl),
     .blurb = "How many routers a broadcast may cross, plus one", .most = 255, .usual = 1},
    {"multicast-iface", CHANNEL, TEXT, AT(net.multicast_iface),
     .blurb = "The network interface of a broadcast; unset to follow the routes"},
};
G_STATIC_ASSERT(G_N_ELEMENTS(table) <= SV_MOST_OPTIONS);

/* Classes are made one at a time. */
static GType choice_type(const Option *option) {
  GType type = g_type_from_name(option->type_name);
  if (!type) {
    type = g_enum_register_static(option->type_name, option->choices);
    gst_type_mark_as_plugin_api(type, 0);
  }
  return type;
}

static GParamSpec *spec_of(const Option *option) {
  const char *name = option->name, *blurb = option->blurb;
  switch (option->kind) {
  case TEXT:
    return g_param_spec_string(name, NULL, blurb, NULL, FLAGS);
  case FLAG:
  case SWITCH:
    return g_param_spec_boolean(name, NULL, blurb, FALSE, FLAGS);
  case INTEGER:
    return g_param_spec_int(name, NULL, blurb, option->least, option->most, option->usual, FLAGS);
  case CHOICE:
    return g_param_spec_enum(name, NULL, blurb, choice_type(option), option->choices->value, FLAGS);
  default:
    return g_param_spec_uint(name, NULL, blurb, option->least, option->most, option->usual, FLAGS);
  }
}

void sv_options_install(GObjectClass *object_class, SvOptionUser user) {
  for (guint i = 0; i < G_N_ELEMENTS(table); i++)
    if (table[i].users & user)
      g_object_class_install_property(object_class, i + 1, spec_of(&table[i]));
}

void sv_option_values_set(SvOptionValues *values, guint id, const GValue *value) {
  GValue *stored = &values->values[id];
  if (!G_IS_VALUE(stored))
    g_value_init(stored, G_VALUE_TYPE(value));
  g_value_copy(value, stored);
}

void sv_option_values_get(const SvOptionValues *values, guint id, GValue *value) {
  g_value_copy(&values->values[id], value);
}

void sv_option_values_clear(SvOptionValues *values) {
  for (int id = 1; id <= SV_MOST_OPTIONS; id++)
    g_value_unset(&values->values[id]);
}

static void read_value(Kind kind, const GValue *value, void *field) {
  switch (kind) {
  case TEXT:
    *(char **)field = g_value_dup_string(value);
    break;
  case FLAG:
    *(bool *)field = g_value_get_boolean(value);
    break;
  case SWITCH:
    *(gboolean *)field = g_value_get_boolean(value);
    break;
  case NUMBER:
    *(unsigned *)field = g_value_get_uint(value);
    break;
  case INTEGER:
    *(int *)field = g_value_get_int(value);
    break;
  case SIZE:
    *(size_t *)field = g_value_get_uint(value);
    break;
  case MILLISECONDS:
    *(SvTime *)field = g_value_get_uint(value) * SV_MS;
    break;
  case CHOICE:
    *(int *)field = g_value_get_enum(value);
  }
}

static gboolean check_ways(const SvOptions *options, GError **error) {
  const SvNetSettings *net = &options->net;
  if (!net->relay && net->listen_as)
    return sv_fail(error,
                   "listen-as is a name at a relay. Set relay=HOST:PORT and relay-key-file.");
  if (!net->relay && options->files[SV_SECRET_RELAY_KEY])
    return sv_fail(error, "relay-key-file is set, but relay is not. Set relay=HOST:PORT.");
  if (net->relay && net->broadcast)
    return sv_fail(error, "The relay serves calls, and no broadcast. Leave out relay.");
  if (net->tcp && (net->relay || net->interfaces))
    return sv_fail(error, "handshake-transport=tcp cannot go by a relay or by chosen interfaces. "
                          "Leave it out.");
  return TRUE;
}

static gboolean check(const SvOptions *options, GError **error) {
  const SvLinkSettings *link = &options->link;
  const SvNetSettings *net = &options->net;
  if (link->max_peers > 0 && net->port == 0 && !net->relay)
    return sv_fail(error,
                   "port is not set. Set it to the UDP port that callers dial, such as 5004.");
  if (!net->peer && net->port == 0 && !net->relay)
    return sv_fail(error, "Neither port nor peer is set. Set port=5005 at the end that listens, "
                          "and peer=HOST:5005 at the end that calls.");
  if (net->broadcast && (link->masquerade || net->tcp))
    return sv_fail(error, "A broadcast has no handshake to hide or to carry. Leave out masquerade "
                          "and handshake-transport.");
  if (link->masquerade && link->cell_interval > link->heartbeat_interval)
    return sv_fail(error,
                   "masquerade-interval is longer than heartbeat-interval, so the peer would "
                   "think this end gone. Lower the one or raise the other.");
  if (link->post_quantum == SV_POST_QUANTUM_REQUIRED && !sv_kem_is_built())
    return sv_fail(error, "post-quantum=required, but this plugin was built without ML-KEM. Build "
                          "it with " SV_KEM_LIBRARY ".");
  if (link->post_quantum == SV_POST_QUANTUM_REQUIRED && net->broadcast)
    return sv_fail(error, "A broadcast has no handshake, and its key file already resists a "
                          "quantum computer. Leave out post-quantum.");
  if (options->callee && !link->dials)
    return sv_fail(error,
                   "callee says whom to call, but peer is not set. Set peer, or leave callee out.");
  return TRUE;
}

gboolean sv_options_read(SvOptions *options, const SvOptionValues *values, GError **error) {
  *options = (SvOptions){0};
  for (guint i = 0; i < G_N_ELEMENTS(table); i++)
    if (G_IS_VALUE(&values->values[i + 1]))
      read_value(table[i].kind, &values->values[i + 1], (char *)options + table[i].offset);
  options->link.dials = options->net.peer != NULL;
  options->link.logs_keys = options->key_log_file != NULL;
  options->link.persistent |= options->link.max_peers > 0;
  return check_ways(options, error) && check(options, error);
}

void sv_options_clear(SvOptions *options) {
  for (guint i = 0; i < G_N_ELEMENTS(table); i++)
    if (table[i].kind == TEXT)
      g_free(*(char **)((char *)options + table[i].offset));
  *options = (SvOptions){0};
}
