/* Tells a story under each of some seeds, while the audit watches. */
#include "sim/stories/stories.h"

typedef struct {
  const char *name;
  void (*tell)(SimWorld *world, SvTime length);
} Story;

static const Story stories[] = {
    {"call", sim_tell_call},           {"line", sim_tell_line}, {"hub", sim_tell_hub},
    {"broadcast", sim_tell_broadcast}, {"ways", sim_tell_ways},
};

static const Story *find_story(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(stories); i++)
    if (!name || g_str_equal(name, stories[i].name))
      return &stories[i];
  return NULL;
}

static void tell(const Story *story, guint32 first, guint32 seeds, SvTime length, bool verbose) {
  SvTime total = 0, slowest = 0;
  uint64_t healings = 0, packets = 0;
  for (guint32 seed = first; seed < first + seeds; seed++) {
    g_autoptr(SimWorld) world = sim_world_new(seed);
    world->verbose |= verbose;
    story->tell(world, length);
    total += world->now;
    slowest = MAX(slowest, world->slowest_healing);
    healings += world->healings;
    for (int i = 0; i < world->node_count; i++)
      packets += world->nodes[i].heard;
  }
  g_print("%u seeds, %.1f call-hours, %" G_GUINT64_FORMAT " packets, %" G_GUINT64_FORMAT
          " healings, the slowest in %.0f ms, no check broken\n",
          seeds, (double)total / SV_SECOND / 3600, packets, healings, (double)slowest / SV_MS);
}

int main(int argc, char **argv) {
  gboolean verbose = FALSE;
  g_autofree char *name = NULL;
  const GOptionEntry entries[] = {
      {"story", 0, 0, G_OPTION_ARG_STRING, &name, "A file of stories/; call by default", "NAME"},
      {"verbose", 0, 0, G_OPTION_ARG_NONE, &verbose, "Print what happens", NULL},
      {0},
  };
  g_autoptr(GOptionContext) context = g_option_context_new("FIRST_SEED SEEDS MINUTES_EACH");
  g_option_context_add_main_entries(context, entries, NULL);
  guint64 numbers[3];
  bool valid = g_option_context_parse(context, &argc, &argv, NULL) && argc == 4 && find_story(name);
  for (int i = 0; i < 3; i++)
    valid = valid && g_ascii_string_to_unsigned(argv[1 + i], 10, 0, G_MAXINT, &numbers[i], NULL);
  if (!valid) {
    g_autofree char *help = g_option_context_get_help(context, TRUE, NULL);
    g_printerr("%s", help);
    return 2;
  }
  tell(find_story(name), numbers[0], numbers[1], (SvTime)numbers[2] * 60 * SV_SECOND, verbose);
  return 0;
}
