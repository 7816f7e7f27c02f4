#include "ciphers/cipher.h"

#include "core/vault.h"

#include "core/rtp.h"

static int option_count(const SvCipher *cipher) {
  int count = 0;
  while (count < SV_MAX_OPTIONS && cipher->options[count].name)
    count++;
  return count;
}

SvSuite sv_suite_default(const SvCipher *cipher) {
  SvSuite suite = {.cipher = cipher};
  for (int i = 0; i < option_count(cipher); i++)
    suite.settings[i] = cipher->options[i].fallback;
  return suite;
}

void sv_suite_name(const SvSuite *suite, char name[SV_MAX_SUITE + 1]) {
  size_t used = g_strlcpy(name, suite->cipher->name, SV_MAX_SUITE + 1);
  for (int i = 0; i < option_count(suite->cipher); i++) {
    const SvOption *option = &suite->cipher->options[i];
    const SvChoice *choice = option->choices;
    while (choice && choice->name && choice->value != suite->settings[i])
      choice++;
    size_t room = SV_MAX_SUITE + 1 - used;
    used += choice && choice->name
                ? g_snprintf(name + used, room, " %s=%s", option->name, choice->name)
                : g_snprintf(name + used, room, " %s=%d", option->name, suite->settings[i]);
    g_assert(used <= SV_MAX_SUITE);
  }
}

static bool parse_value(const SvOption *option, const char *text, int *value) {
  for (const SvChoice *choice = option->choices; choice && choice->name; choice++)
    if (g_str_equal(choice->name, text)) {
      *value = choice->value;
      return true;
    }
  gint64 number;
  if (option->choices ||
      !g_ascii_string_to_signed(text, 10, option->least, option->most, &number, NULL))
    return false;
  *value = (int)number;
  return true;
}

static bool parse_setting(SvSuite *suite, const char *word) {
  for (int i = 0; i < option_count(suite->cipher); i++) {
    const SvOption *option = &suite->cipher->options[i];
    size_t length = strlen(option->name);
    if (g_str_has_prefix(word, option->name) && word[length] == '=')
      return parse_value(option, word + length + 1, &suite->settings[i]);
  }
  return false;
}

bool sv_suite_parse(const char *name, SvSuite *suite) {
  g_auto(GStrv) words = g_strsplit(name, " ", SV_MAX_OPTIONS + 1);
  const SvCipher *const *cipher = sv_ciphers;
  while (*cipher && g_strcmp0((*cipher)->name, words[0]) != 0)
    cipher++;
  if (!*cipher)
    return false;
  *suite = sv_suite_default(*cipher);
  for (char **word = words + 1; *word; word++)
    if (!parse_setting(suite, *word))
      return false;
  return true;
}

bool sv_suite_next(SvSuite *suite) {
  for (int i = 0; i < option_count(suite->cipher); i++) {
    const SvOption *option = &suite->cipher->options[i];
    const SvChoice *choice = option->choices;
    if (!choice)
      continue;
    while (choice[1].name && choice->value != suite->settings[i])
      choice++;
    suite->settings[i] = choice[1].name ? choice[1].value : option->choices->value;
    if (suite->settings[i] != option->fallback)
      return true;
  }
  return false;
}

bool sv_suite_authenticates(const SvSuite *suite) {
  return !suite->cipher->authenticates || suite->cipher->authenticates(suite);
}

const char *sv_suite_weakness(const SvSuite *suite) {
  return suite->cipher->weakness ? suite->cipher->weakness(suite) : NULL;
}

bool sv_is_rtp_or_rtcp(const SvPacket *packet) {
  SvRtpHeader header;
  return sv_is_rtcp(packet->data, packet->size) ||
         sv_rtp_parse(packet->data, packet->size, &header);
}

void *sv_cipher_state_new(const SvKeyContext *context) {
  const SvCipher *cipher = context->suite->cipher;
  void *state = sv_vault_alloc(cipher->state_size);
  if (cipher->start(state, context))
    return state;
  sv_vault_free(state);
  return NULL;
}

void sv_cipher_state_free(const SvCipher *cipher, void *state) {
  if (!state)
    return;
  if (cipher->stop)
    cipher->stop(state);
  sv_vault_free(state);
}
