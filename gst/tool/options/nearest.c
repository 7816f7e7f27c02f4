#include "tool/options/nearest.h"

#include <glib.h>
#include <stdbool.h>

enum { LONGEST = 40 };

/* Letters to add, drop, change or swap. */
static int distance(const char *a, const char *b) {
  int rows = (int)strnlen(a, LONGEST), columns = (int)strnlen(b, LONGEST);
  int cost[LONGEST + 1][LONGEST + 1] = {0};
  for (int i = 0; i <= rows; i++)
    for (int j = 0; j <= columns; j++) {
      int best = i + j;
      if (i > 0 && j > 0)
        best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                   cost[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = MIN(best, cost[i - 2][j - 2] + 1);
      cost[i][j] = best;
    }
  return cost[rows][columns];
}

char *sv_suggest(const char *typed, const char *const *names, const char *prefix) {
  const char *nearest = NULL;
  int least = (int)strnlen(typed, LONGEST) / 3 + 2;
  for (; *names; names++) {
    bool is_part = strlen(typed) >= 3 && strstr(*names, typed);
    int cost = MIN(distance(typed, *names), is_part ? 2 : LONGEST);
    if (cost < least) {
      least = cost;
      nearest = *names;
    }
  }
  return nearest ? g_strdup_printf(" Did you mean %s%s?", prefix, nearest) : g_strdup("");
}
