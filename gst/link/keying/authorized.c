#include "link/keying/authorized.h"

#include "link/keying/key_text.h"

struct SvAuthorized {
  GArray *keys;
};

typedef struct {
  char *rest;
  int number; /* of the last line taken */
} Lines;

static char *next_line(Lines *lines) {
  lines->number++;
  return sv_text_next_line(&lines->rest);
}

static void set_name(SvAuthorizedKey *entry, const char *name) {
  name += strspn(name, " \t#");
  sv_text_printable(entry->name, sizeof entry->name, name, strlen(name));
}

/* A PEM key's name stands after its END line's dashes. */
static bool parse_pem(Lines *lines, const char *first, SvAuthorizedKey *entry, GError **error) {
  g_autoptr(GString) pem = g_string_new(first);
  for (char *line; (line = next_line(lines));) {
    char *dashes = g_str_has_prefix(line, "-----END ") ? strstr(line + 5, "-----") : NULL;
    if (dashes) {
      set_name(entry, dashes + 5);
      dashes[5] = '\0';
    }
    if (*line)
      g_string_append_printf(pem, "\n%s", line);
    if (!dashes)
      continue;
    entry->rsa = sv_rsa_key_parse_public(pem->str, pem->len, error);
    if (entry->rsa)
      memcpy(entry->key, entry->rsa->fingerprint, SV_KEY_SIZE);
    return entry->rsa;
  }
  return sv_fail(error, "its PEM block has no END line");
}

static bool parse_entry(Lines *lines, const char *line, SvAuthorizedKey *entry, GError **error) {
  bool pem = g_str_has_prefix(line, "-----BEGIN ");
  if (g_str_has_prefix(line, SV_IDENTITY_PREFIX) || (pem && strstr(line, "PRIVATE KEY")))
    return sv_fail(error, "this is a private key, where a public one belongs "
                          "('securevoice pubkey FILE' prints that)");
  if (pem)
    return parse_pem(lines, line, entry, error);
  if (sv_key_text_is_newer(line))
    return sv_fail(error, "this key is from a later release");
  if (!g_str_has_prefix(line, SV_PUBLIC_PREFIX))
    return sv_fail(error, "this is not a public key, which starts with " SV_PUBLIC_PREFIX
                          " as 'securevoice pubkey FILE' prints it");
  const char *word = line + strlen(SV_PUBLIC_PREFIX), *end = word + strcspn(word, " \t");
  if (!sv_key_text_parse(word, end - word, entry->key))
    return sv_fail(error, "this public key is cut or damaged");
  /* Files joined without a line end. As a name, a private key would also be printed. */
  if (strstr(end, SV_PUBLIC_PREFIX) || strstr(end, SV_IDENTITY_PREFIX))
    return sv_fail(error, "it holds a second key, and each needs a line of its own");
  set_name(entry, end);
  return true;
}

static void clear_entry(void *entry) {
  sv_rsa_key_free(((SvAuthorizedKey *)entry)->rsa);
}

SvAuthorized *sv_authorized_parse(const SvText *bytes, GError **error) {
  g_autoptr(SvText) text = sv_text_decode(bytes, error);
  if (!text)
    return NULL;
  g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(SvAuthorizedKey));
  g_array_set_clear_func(keys, clear_entry);
  Lines lines = {.rest = text->data};
  for (char *line; (line = next_line(&lines));) {
    if (line[0] == '\0' || line[0] == '#')
      continue;
    SvAuthorizedKey entry = {0};
    int number = lines.number;
    if (keys->len == SV_MAX_AUTHORIZED_KEYS
            ? !sv_fail(error, "this is past the limit of %d keys", SV_MAX_AUTHORIZED_KEYS)
            : !parse_entry(&lines, line, &entry, error)) {
      g_prefix_error(error, "line %d: ", number);
      return NULL;
    }
    g_array_append_val(keys, entry);
  }
  SvAuthorized *authorized = g_new(SvAuthorized, 1);
  authorized->keys = g_steal_pointer(&keys);
  return authorized;
}

void sv_authorized_free(SvAuthorized *authorized) {
  if (authorized)
    g_array_unref(authorized->keys);
  g_free(authorized);
}

const SvAuthorizedKey *sv_authorized_find(const SvAuthorized *authorized,
                                          const uint8_t key[SV_KEY_SIZE]) {
  for (guint i = 0; authorized && i < authorized->keys->len; i++) {
    const SvAuthorizedKey *entry = &g_array_index(authorized->keys, SvAuthorizedKey, i);
    if (memcmp(entry->key, key, SV_KEY_SIZE) == 0)
      return entry;
  }
  return NULL;
}

size_t sv_authorized_count(const SvAuthorized *authorized, bool rsa) {
  size_t count = 0;
  for (guint i = 0; i < authorized->keys->len; i++)
    count += (g_array_index(authorized->keys, SvAuthorizedKey, i).rsa != NULL) == rsa;
  return count;
}

const SvAuthorizedKey *sv_authorized_at(const SvAuthorized *authorized, size_t position) {
  return authorized && position < authorized->keys->len
             ? &g_array_index(authorized->keys, SvAuthorizedKey, position)
             : NULL;
}
