#include "net/lookup.h"

#include <netdb.h>

#include "core/limits.h"
#include "core/text.h"
#include "net/sockaddr.h"

enum { LONGEST_HOST = 253 };

struct SvLookup {
  char host[LONGEST_HOST + 1];
  int family;
  gboolean literal;
  SvAddress address; /* for a name, only the port */
  int running;       /* atomic */
  GMutex lock;       /* held over `func` */
  SvLookupFunc *func;
  void *user;
};

gboolean sv_parse_ip(const char *text, SvAddress *address) {
  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM}, *found;
  if (getaddrinfo(text, NULL, &hints, &found) != 0)
    return FALSE;
  *address = sv_address_from_sockaddr(found->ai_addr);
  freeaddrinfo(found);
  return TRUE;
}

const char *sv_parse_zone(const char *text, SvAddress *address) {
  const char *mark = strchr(text, '%');
  g_autofree char *ip = mark ? g_strndup(text, mark - text) : NULL;
  gboolean named = mark && mark[1 + strspn(mark + 1, "0123456789")] != '\0';
  return named && sv_parse_ip(ip, address) && !sv_address_is_ipv4(address) ? mark + 1 : NULL;
}

/* Returns what is wrong, or NULL. */
static const char *parse_peer(SvLookup *lookup, const char *peer) {
  g_autofree char *text = g_strstrip(g_strdup(peer));
  char *host = text, *colon = strrchr(text, ':');
  gboolean bracketed = text[0] == '[';
  guint64 port;
  if (strstr(text, "://"))
    return "it is a URL";
  if (!colon || (bracketed && strchr(colon, ']')))
    return "it has no port";
  if (bracketed ? colon[-1] != ']' : strchr(text, ':') != colon)
    return "an IPv6 address needs brackets";
  if (!g_ascii_string_to_unsigned(colon + 1, 10, 1, 65535, &port, NULL))
    return "its port is not a number from 1 to 65535";
  colon[-bracketed] = '\0';
  host += bracketed;
  if (!*host)
    return "it has no host";
  /* An interface's number may change, so an address that names one is looked up like a name. */
  gboolean zoned = sv_parse_zone(host, &lookup->address) != NULL;
  lookup->literal = !zoned && sv_parse_ip(host, &lookup->address);
  lookup->address.port = (uint16_t)port;
  gboolean numeric = bracketed || strspn(host, "0123456789.") == strlen(host);
  if (g_strlcpy(lookup->host, host, sizeof lookup->host) > LONGEST_HOST ||
      (!lookup->literal && !zoned && (numeric || strpbrk(host, " \t/@,[]"))))
    return "its host is neither a name nor an IP address";
  if ((lookup->literal || zoned) && lookup->family != AF_UNSPEC &&
      sv_address_is_ipv4(&lookup->address) != (lookup->family == AF_INET))
    return "of it and the address property, one is IPv4 and the other IPv6";
  return NULL;
}

static void clear(void *lookup) {
  g_mutex_clear(&((SvLookup *)lookup)->lock);
}

SvLookup *sv_lookup_new(const char *setting, const char *text, int family, SvLookupFunc *func,
                        void *user, GError **error) {
  SvLookup *lookup = g_atomic_rc_box_new0(SvLookup);
  *lookup = (SvLookup){.family = family, .func = func, .user = user};
  g_mutex_init(&lookup->lock);
  const char *fault = parse_peer(lookup, text);
  if (!fault)
    return lookup;
  sv_fail(error,
          "Cannot use %s '%s': %s. Write HOST:PORT, as in studio:5005, 192.0.2.7:5005 or "
          "[2001:db8::7]:5005.",
          setting, text, fault);
  sv_lookup_free(lookup);
  return NULL;
}

void sv_lookup_free(SvLookup *lookup) {
  g_mutex_lock(&lookup->lock);
  lookup->func = NULL;
  g_mutex_unlock(&lookup->lock);
  g_atomic_rc_box_release_full(lookup, clear);
}

const SvAddress *sv_lookup_literal(const SvLookup *lookup) {
  return lookup->literal ? &lookup->address : NULL;
}

static gpointer resolve(gpointer data) {
  SvLookup *lookup = data;
  struct addrinfo hints = {.ai_family = lookup->family, .ai_socktype = SOCK_DGRAM}, *found;
  SvLookupResult news = {.lookup = lookup};
  SvAddress *addresses = news.addresses;
  int count = 0, result = getaddrinfo(lookup->host, NULL, &hints, &found);
  if (result == 0) {
    for (struct addrinfo *at = found; at && count < SV_MAX_PEER_ADDRESSES; at = at->ai_next) {
      addresses[count] = sv_address_from_sockaddr(at->ai_addr);
      addresses[count].port = lookup->address.port;
      count += count == 0 || !sv_address_equal(&addresses[count], &addresses[count - 1]);
    }
    freeaddrinfo(found);
  }
  g_autofree char *failure =
      result == 0 ? NULL : g_strdup_printf("'%s' (%s)", lookup->host, gai_strerror(result));
  news.count = count;
  news.failure = failure;
  g_mutex_lock(&lookup->lock);
  if (lookup->func)
    lookup->func(lookup->user, &news);
  g_mutex_unlock(&lookup->lock);
  g_atomic_int_set(&lookup->running, FALSE);
  g_atomic_rc_box_release_full(lookup, clear);
  return NULL;
}

void sv_lookup_start(SvLookup *lookup) {
  if (!lookup->literal && g_atomic_int_compare_and_exchange(&lookup->running, FALSE, TRUE))
    g_thread_unref(g_thread_new("securevoice-dns", resolve, g_atomic_rc_box_acquire(lookup)));
}
