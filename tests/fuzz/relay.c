/* The relay, and an end that uses it, each under datagrams from strangers and from holders of the
 * relay's key. */
#include "fuzz/fuzz.h"
#include "link/relay/server.h"
#include "sim/member.h"
#include "sim/world.h"

/* A step's action: what it is, and above that from which of a few members and places. */
enum { RAW, JOIN, SEND, TO_END, STATUS_TO_END, KINDS = 8, MEMBERS = 8 };

static const uint8_t key[SV_KEY_SIZE];

typedef struct {
  SimWorld *world;
  SimNode *end;
  SvRelayKeys keys;
  SimMember members[MEMBERS];
  uint64_t end_id, end_counter;
} Scene;

static bool overhear_join(void *user, const SimDatagram *datagram) {
  Scene *scene = user;
  SvRelayJoin join;
  if (sv_relay_open_join(&scene->keys, datagram->data, datagram->size, &join)) {
    scene->end_id = sv_relay_id(join.secret);
    scene->end_counter = join.counter;
  }
  return true;
}

static void give_relay(Scene *scene, SimMember *member, int place, const uint8_t *data,
                       size_t size) {
  SimWorld *world = scene->world;
  SvRoute from = {.remote = {.ip = {0x20, 1, 0x0d, 0xb8, 9}, .port = (uint16_t)(1 + place)}};
  g_autofree SvDatagram *out = sv_relay_receive(world->relay, &from, data, size, world->now);
  if (!out)
    return;
  g_assert_cmpuint(out->size, <=, size);
  g_assert_true(out->data[0] == SV_RELAY_DELIVER || sv_route_equal(&out->to, &from));
  sim_member_take_status(member, out->data, out->size);
  sim_network_send(&world->network, &world->relay_address, &out->to.remote, out->data, out->size,
                   world->now);
}

static void join(Scene *scene, SimMember *member, int place, SvReader in) {
  static const char *const names[] = {NULL, "studio", "field", "other"};
  uint8_t datagram[SV_RELAY_SEALED_SIZE], choice = sv_read8(&in);
  member->join.held = sv_relay_name(&scene->keys, names[choice & 3]);
  member->join.sought = sv_relay_name(&scene->keys, names[choice >> 2 & 3]);
  member->join.leaving = choice & 16;
  member->join.counter += sv_read64(&in);
  sim_member_join(member, datagram);
  give_relay(scene, member, place, datagram, sizeof datagram);
}

static void send_on(Scene *scene, SimMember *member, int place, SvReader in) {
  uint8_t to = sv_read8(&in);
  uint8_t *datagram = g_malloc(SV_RELAY_HEADER_SIZE + in.left + SV_RELAY_TAG_SIZE);
  if (in.left > 0)
    memcpy(datagram + SV_RELAY_HEADER_SIZE, in.at, in.left);
  give_relay(scene, member, place, datagram,
             sim_member_frame(member, to < MEMBERS ? scene->members[to].id : scene->end_id,
                              datagram, in.left));
  g_free(datagram);
}

static void give_end(Scene *scene, const uint8_t *data, size_t size) {
  sv_endpoint_receive(scene->end->endpoint, &(SvRoute){.remote = scene->world->relay_address}, data,
                      size, sim_clock(scene->end));
  sim_tick(scene->end);
}

/* As a relay that lies would seal it. */
static void give_end_status(Scene *scene, SvReader in) {
  uint8_t datagram[SV_RELAY_SEALED_SIZE];
  SvRelayStatus status = {scene->end_counter, .verdict = sv_read8(&in)};
  status.holder_count = sv_read8(&in) % (SV_MAX_NAME_HOLDERS + 1);
  status.observed = sv_address_read(&in);
  for (int i = 0; i < status.holder_count; i++)
    status.holders[i] = sv_read64(&in);
  sv_relay_seal_status(&scene->keys, &scene->world->network.random, scene->end_id, &status,
                       datagram);
  give_end(scene, datagram, sizeof datagram);
}

void fuzz_run(SvReader input) {
  g_autoptr(SimWorld) world = sim_world_new(1);
  Scene scene = {world, .end = sim_add(world, &sv_key_file_keying, 0, NULL)};
  sv_relay_keys_init(&scene.keys, key);
  for (int i = 0; i < MEMBERS; i++)
    scene.members[i] = sim_member(&scene.keys, i, NULL);
  scene.end->listens_as = "field";
  scene.end->calls = "studio";
  scene.end->talks = false;
  world->network.filter = overhear_join;
  world->network.user = &scene;
  sim_start_relay(world);
  sim_start(scene.end);
  g_auto(FuzzStep) step = {0};
  while (world->now < 60 * SV_SECOND && fuzz_next_step(&input, &step)) {
    SimMember *member = &scene.members[step.action / KINDS % MEMBERS];
    int kind = step.action % KINDS, place = (int)(member - scene.members) + step.action / 64;
    SvReader in = sv_reader(step.data, step.size);
    sim_run(world, fuzz_wait(&step));
    if (kind == JOIN)
      join(&scene, member, place, in);
    else if (kind == SEND)
      send_on(&scene, member, place, in);
    else if (kind == TO_END)
      give_end(&scene, step.data, step.size);
    else if (kind == STATUS_TO_END)
      give_end_status(&scene, in);
    else
      give_relay(&scene, member, place, step.data, step.size);
    g_assert_cmpuint(sv_relay_stats(world->relay).ends, <=, MEMBERS + 1);
  }
  g_assert_cmpuint(sim_counters(scene.end)->links, ==, 0);
}

void fuzz_make_seeds(void) {
  GByteArray *seed = fuzz_seed_new("", 0);
  uint8_t bytes[SV_RELAY_SEALED_SIZE] = {0, 4, 0x20, 1};
  for (int member = 0; member < MEMBERS; member++) {
    fuzz_seed_add(seed, member * KINDS + JOIN, 5, (uint8_t[]){9}, 1);
    fuzz_seed_add(seed, member * KINDS + JOIN, 5, (uint8_t[]){9}, 1);
    fuzz_seed_add(seed, member * KINDS + SEND, 5, (uint8_t[]){member * 3, 0x10, 'S', 'V'}, 4);
  }
  fuzz_seed_add(seed, STATUS_TO_END, 1, bytes, sizeof bytes);
  for (int type = SV_RELAY_JOIN; type <= SV_RELAY_UNKNOWN; type++) {
    bytes[0] = (uint8_t)type;
    fuzz_seed_add(seed, RAW, 100, bytes, sizeof bytes);
    fuzz_seed_add(seed, TO_END, 100, bytes, sizeof bytes);
  }
  fuzz_seed_save(seed);
}
