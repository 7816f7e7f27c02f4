/* What comes out of an endpoint: datagrams to send, and typed events. */
#pragma once

#include "core/path.h"
#include "link/keying/keying.h"
#include "link/path/address.h"
#include "link/settings.h"
#include "link/stream/opened.h"

typedef struct SvPeer SvPeer;

typedef enum {
  SV_LINK_WAITING,
  SV_LINK_SECURED,
  SV_LINK_INTERRUPTED, /* the keys stand and media is sent, but the peer is silent */
  SV_LINK_LOST,
} SvLinkState;

/* How the link with one peer stands. */
typedef struct {
  SvLinkState state;
  SvAddress address;
  SvIdentity identity;
  SvTime round_trip; /* 0 until it is known */
  bool ringing;      /* nothing is sent to it until the user answers */
  bool is_hub;
  bool post_quantum; /* every media key depends on an ML-KEM secret */
} SvLinkStatus;

typedef enum {
  SV_PATH_TRYING,
  SV_PATH_ACTIVE,
  SV_PATH_STANDBY,
  SV_PATH_CONGESTED,
  SV_PATH_DOWN,
} SvPathState;

typedef struct {
  SvPathState state;
  SvAddress address;
  char interface[SV_INTERFACE_SIZE];
  SvTime round_trip; /* 0 while it is not known, and then neither is the loss */
  double loss;
} SvPathStatus;

#define SV_MOST_LISTED_PATHS (2 * SV_MAX_PATHS) /* with those that are only tried */

typedef enum {
  SV_NOTICE_WAITING,
  SV_NOTICE_SECURED,
  SV_NOTICE_RINGING,
  SV_NOTICE_ANSWERED,
  SV_NOTICE_INTERRUPTED,
  SV_NOTICE_RESUMED,
  SV_NOTICE_MOVED,
  SV_NOTICE_HANG_UP,
  SV_NOTICE_PEER_LEFT,
  SV_NOTICE_LOST,
  SV_NOTICE_REVOKED,
  SV_NOTICE_KICKED,
  SV_NOTICE_REPLACED,
  SV_NOTICE_NO_ANSWER,
  SV_NOTICE_STALLED,
  SV_NOTICE_UNKNOWN_HOST,
  SV_NOTICE_CANNOT_SEND,
  SV_NOTICE_WRONG_KEY,
  SV_NOTICE_OTHER_VERSION,
  SV_NOTICE_OTHER_KEYING,
  SV_NOTICE_OWN_MESSAGE,
  SV_NOTICE_BUSY,
  SV_NOTICE_FULL,
  SV_NOTICE_BARRED,
  SV_NOTICE_SECOND_CALLER,
  SV_NOTICE_NOT_AUTHORIZED,
  SV_NOTICE_OTHER_CALLEE,
  SV_NOTICE_BAD_SIGNATURE,
  SV_NOTICE_OTHER_PEER,
  SV_NOTICE_NOT_POST_QUANTUM,
  SV_NOTICE_THROTTLED,
  SV_NOTICE_OTHER_CIPHER,
  SV_NOTICE_NO_MEDIA,
  SV_NOTICE_REKEY_STALLED,
  SV_NOTICE_PATH_TOO_THIN,
  SV_NOTICE_BAD_FILE,
  SV_NOTICE_CELL_OVERFLOW,
  SV_NOTICE_PATH_UP,
  SV_NOTICE_PATH_DOWN,
  SV_NOTICE_NO_NETWORK,
  SV_NOTICE_NETWORK_BACK,
  SV_NOTICE_RELAY_JOINED,
  SV_NOTICE_RELAY_DOWN,
  SV_NOTICE_WRONG_RELAY_KEY,
  SV_NOTICE_UNKNOWN_NAME,
  SV_NOTICE_RELAY_FULL,
  SV_NOTICE_KINDS,
} SvNoticeKind;

typedef struct {
  SvNoticeKind kind;
  const char *event;  /* "waiting", "secured", "refused", ... */
  const char *reason; /* one word for each kind, for programs */
  bool warning;
  SvLinkStatus status; /* at that moment */
} SvNotice;

typedef enum { SV_LOG_NOTHING, SV_LOG_STORY, SV_LOG_DETAIL, SV_LOG_PACKET } SvLogLevel;

typedef enum {
  SV_EVENT_NOTICE, /* `notice`, and the sentence for the user in `data` */
  /* `peer` has a new link. At a hub, the first one makes the peer. */
  SV_EVENT_JOINED,
  /* It has said goodbye, been sent away or lost, or another has taken its place. */
  SV_EVENT_LEFT,
  SV_EVENT_GONE,     /* A hub's peer is no more. Freeing this event frees it. */
  SV_EVENT_PACKET,   /* of `stream`, from the endpoint's own port: `packet` */
  SV_EVENT_ENDED,    /* The peer has hung up on `stream`, and its last packet is in or given up. */
  SV_EVENT_REPORT,   /* `report`, on what this end sends in `stream` */
  SV_EVENT_FEEDBACK, /* `data`, from the stage after the peer's opener of `stream` */
  SV_EVENT_LOOK_UP,  /* The peer's name is worth looking up again. */
  SV_EVENT_KEY,      /* `data` is a line for the key log. */
  SV_EVENT_LOG,      /* `level`, and a line in `data` */
} SvEventKind;

typedef struct {
  GList link;
  SvEventKind kind;
  SvPeer *peer; /* NULL for what concerns the endpoint */
  int stream;
  union {
    SvNotice notice;
    struct {
      SvOpened opened;
      SvPacket plain; /* `data` holds it as it came, sealed */
    } packet;
    SvReport report;
    SvLogLevel level;
  };
  size_t size;
  uint8_t data[]; /* a zero byte follows it */
} SvEvent;

typedef struct {
  GList link;
  SvRoute to;
  int traffic_class; /* -1 for the socket's own */
  uint8_t hop_limit; /* 0 likewise */
  size_t size;
  uint8_t data[];
} SvDatagram;
