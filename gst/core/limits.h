/* The limits that users can meet. docs/reference/limits.md says what happens past each. */
#pragma once

#include "core/units.h"

/* clang-format off */

/* Packets and formats */
#define SV_MAX_PACKET 16384 /* bytes into an encoder, a compressor or a playout element */
#define SV_MAX_GROWTH 2304 /* bytes that a cipher may add to a packet */
#define SV_MAX_CONTROL 1200 /* bytes in a control datagram, so that it crosses any IPv6 path */
#define SV_MAX_FEEDBACK 32 /* bytes of feedback from a stage after a decoder */
#define SV_MAX_CAPS 900 /* bytes of caps as text */
#define SV_MAX_CAPS_NAMES 4096 /* names in peers' caps that are new to the process */
#define SV_MAX_SUITE 95 /* bytes in the name of a cipher with its settings */
#define SV_MAX_STREAMS 16 /* streams in each direction of a channel */
#define SV_MAX_QUEUED 512 /* packets waiting at a channel's source pad */

/* Keys */
#define SV_MAX_EPOCHS 64 /* keys that a receiver holds for a stream */
#define SV_MAX_EPOCH_PACKETS (1u << 20) /* packets under one key */
#define SV_REPLAY_WINDOW 1984 /* packets by which one may be late */
#define SV_KEY_GRACE (5 * SV_SECOND) /* time for which a key outlives its use */
#define SV_MIN_REKEY_MS 100 /* shortest rekey-interval */
#define SV_MAX_REKEY_MS 3600000 /* longest rekey-interval */
#define SV_MIN_HEARTBEAT_MS 20 /* shortest heartbeat-interval */
#define SV_MAX_HEARTBEAT_MS 10000 /* longest heartbeat-interval */
#define SV_ROUNDS_PER_SECOND 50 /* rounds and hang-ups a second on a stream; feedback likewise */
#define SV_EARLY_REPORTS_PER_SECOND 2 /* on a stream */

/* Repair */
#define SV_REPAIR_WINDOW 100 /* latest packets of a stream that can be repaired */
#define SV_MAX_REPAIR_AGE (2 * SV_SECOND) /* age of a packet that is still resent */
#define SV_MAX_REPAIRED 1440 /* bytes in a sealed packet that can be repaired */

/* Strangers */
#define SV_MAX_STRANGERS 32 /* handshakes answered and not yet confirmed */
#define SV_MAX_STRANGERS_AT_ADDRESS 4 /* of those, from one address and port */
#define SV_HANDSHAKES_PER_SECOND 100 /* dials answered in a second */
#define SV_GUESS_BURST 32 /* failed passphrases or spoken codes at once */
#define SV_GUESS_INTERVAL (2 * SV_SECOND) /* time for each further one */
#define SV_MAX_PEER_ADDRESSES 4 /* addresses of a host name that are dialled */
#define SV_MAX_CONNECTIONS 32 /* TCP connections in a handshake */
#define SV_MAX_ROUND_TRIP (5 * SV_SECOND) /* longest round trip over which a link is made */
#define SV_MAX_WAITING_CALLERS 256 /* callers that a busy line remembers having refused */
#define SV_MAX_CALLERS 2000 /* highest max-callers */
#define SV_MAX_BARRED 4096 /* kicked callers that a hub remembers */
#define SV_SEARCHES_PER_SECOND 1000 /* messages from unknown addresses that a hub tries to place */
#define SV_MAX_OLD_SALTS 65536 /* restarts of a broadcast that a listener follows */
/* time between like warnings, doubling while they last */
#define SV_NOTICE_INTERVAL (5 * SV_SECOND)
#define SV_LONGEST_NOTICE_INTERVAL (600 * SV_SECOND) /* the longest that this time grows */

/* Paths and the relay */
#define SV_MAX_PATHS 4 /* paths of a call, and interfaces */
#define SV_BEACON_REPLIES_PER_SECOND 100 /* to routes that are no path, on a link */
#define SV_MAX_OFFERED_ADDRESSES 12 /* addresses of a peer that are tried for a direct path */
#define SV_VOLLEY_BURST 32 /* times that they are tried at once */
#define SV_VOLLEY_INTERVAL (2 * SV_SECOND) /* time for each further one */
#define SV_MAX_RELAY_ENDS 8192 /* ends at a relay, and so names; also the highest max-calls */
#define SV_MAX_NAME_HOLDERS 4 /* ends that listen as one name */
#define SV_MAX_CALLS_OF_AN_END 8 /* calls that one end starts there */
#define SV_RELAYED_PACKETS_PER_SECOND 1000 /* in each direction of a relayed call */
#define SV_RELAYED_BITRATE 2000000 /* bit/s likewise */
#define SV_MAX_RELAYED 18500 /* bytes in a datagram to the relay */
#define SV_RELAY_MEMORY (10 * SV_SECOND) /* silence after which it forgets an end or a call */

/* Files */
#define SV_MAX_SECRET_FILE 16384 /* bytes in a key, passphrase, identity or password file */
#define SV_MAX_AUTHORIZED_FILE (4u << 20) /* bytes in an authorized file */
#define SV_MAX_AUTHORIZED_KEYS 4096 /* keys in it */
#define SV_MAX_NAME 63 /* bytes in a key's name */
#define SV_MIN_RSA_BITS 2048 /* shortest RSA key */
#define SV_MAX_RSA_BITS 4096 /* longest RSA key, which must fit a control datagram */
#define SV_MAX_CAPTURE_STREAMS 4096 /* streams told apart in a capture, which may be of any size */
#define SV_MAX_REPLAY_PAUSE (600 * SV_SECOND) /* pause between packets of a replay */
#define SV_MAX_WAV_BYTES (UINT32_MAX - 44) /* bytes of audio that a replay writes */

/* Masquerade */
#define SV_MIN_CELL 96 /* smallest masquerade-size */
#define SV_MAX_CELL 1200 /* largest masquerade-size */
#define SV_MAX_CELL_BACKLOG 10 /* cells' worth of media that may wait */

/* Ciphers */
#define SV_MAX_GROUP 128 /* packets in a group of SecVoIP or E2VoIP2 */
#define SV_MAX_GROUP_PAYLOAD 2048 /* bytes of payload in such a group */
#define SV_MAX_GROUP_STRINGS 16 /* groups of E2VoIP2 that a decoder keeps */
#define SV_MAX_SRTP_SOURCES 16 /* SSRCs in an epoch of SRTP */
#define SV_MAX_SRTP_ROLLOVERS 3 /* wraps of the sequence number in one */

/* Playout and codecs */
#define SV_MAX_PLAYOUT_DELAY (10 * SV_SECOND) /* highest max-delay */
#define SV_MAX_PACKET_DURATION SV_SECOND /* audio in one packet */
#define SV_MAX_HELD_PACKETS_PER_MS 1 /* packets held for each ms of max-delay, beyond 16 */
#define SV_MAX_HELD_BYTES_PER_MS 200 /* bytes held for each ms of it, beyond four full packets */
#define SV_MAX_HELD_EVENTS 64 /* events waiting behind packets */
#define SV_MAX_CLOCK_RATE 192000 /* RTP clock rate */
#define SV_MAX_CONCEALED_GAP SV_SECOND /* of one gap, what waveletdec fills */
#define SV_MIN_CALL_BITRATE 4000 /* lowest bitrate of securecall */
#define SV_MAX_CALL_BITRATE 510000 /* highest bitrate of securecall */
#define SV_MAX_CALL_FRAME 1200 /* bytes of Opus in one of its packets */

/* The hub's mixer */
#define SV_MAX_TALKERS 32 /* talkers that are mixed at once */
#define SV_MAX_CALLER_PACKETS 1000 /* packets a second from one caller */
#define SV_MAX_GAIN_DB 20 /* highest gain of a caller */

/* Thin links */
#define SV_MAX_CIPSEC_CONTEXTS 65536 /* calls in cIPsec */
#define SV_MAX_LLQ_BULK 65535 /* bytes in a bulk packet */
#define SV_MAX_LLQ_PIECE 1200 /* bytes of it in one datagram */
#define SV_MAX_LLQ_QUEUE 256 /* packets in a lane */
#define SV_MAX_LLQ_JOINS 4 /* bulk packets being joined */
#define SV_MAX_LLQ_PAUSE (5 * SV_SECOND) /* time between a packet's pieces */

/* The program */
#define SV_MAX_PROBE_GUESTS 4 /* probes that a listening call echoes at once */
#define SV_MAX_GUEST_PACKETS 1000 /* a second, from each */
#define SV_MAX_PROBE_COUNT 1000000 /* packets in a probe */
#define SV_MAX_PROBE_SIZE 2048 /* bytes of payload in each */
#define SV_MAX_PROBE_INTERVAL_MS 10000 /* time between them */
#define SV_MIN_BENCH_SPEECH 4 /* least seconds of speech for bench */
#define SV_MAX_BENCH_SPEECH 15 /* most seconds of it that are used */

/* clang-format on */
