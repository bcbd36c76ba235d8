/* The sysfs trees and data sources are those of arch/x86/events in Linux. */
#include "agent/mem/pmu.h"
#include "lib/model/access.h"
#include "lib/model/data_source.h"
#include "tests/support/scratch.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define INTEL_FORMATS(pmu)                                                     \
    (pmu "/format/event"), "config:0-7", (pmu "/format/umask"), "config:8-15", \
        (pmu "/format/ldlat"), "config1:0-15"
#define FIND(error, ...) find_in((const char *[]){__VA_ARGS__, NULL}, error)
#define EVENT(events, index) (&g_array_index(events, struct pmu_event, index))

/* `files` has a path and its text in turn. */
static GArray *find_in(const char *const *files, GError **error)
{
    g_autofree char *root = scratch_folder_new();

    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL);
        g_autofree char *text = g_strconcat(files[1], "\n", NULL);
        scratch_write(path, text);
    }

    GArray *events = pmu_find_memory_events(root, error);
    scratch_remove(root);
    return events;
}

static void finds_pebs_loads_and_stores(void **)
{
    g_autoptr(GArray) events =
        FIND(NULL, "cpu/type", "4", INTEL_FORMATS("cpu"), "cpu/events/mem-loads",
             "event=0xcd,umask=0x1,ldlat=3", "cpu/events/mem-stores", "event=0xd0,umask=0x82");

    assert_int_equal(events->len, 2);
    assert_int_equal(EVENT(events, 0)->attr.type, 4);
    assert_int_equal(EVENT(events, 0)->attr.config, 0x1cd);
    assert_int_equal(EVENT(events, 0)->attr.config1, 30);
    assert_int_equal(EVENT(events, 0)->attr.precise_ip, 2);
    assert_int_equal(EVENT(events, 0)->leader.size, 0);
    assert_int_equal(EVENT(events, 1)->attr.config, 0x82d0);
    assert_int_equal(EVENT(events, 1)->attr.config1, 0);
    assert_true(pmu_event_runs_on(EVENT(events, 0), 511));
}

static void gives_each_kind_of_core_its_events_and_leader(void **)
{
    g_autoptr(GArray) events =
        FIND(NULL, "cpu_core/type", "4", "cpu_core/cpus", "0-7,12", INTEL_FORMATS("cpu_core"),
             "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3",
             "cpu_core/events/mem-loads-aux", "event=0x03,umask=0x82", "cpu_atom/type", "10",
             "cpu_atom/cpus", "8-11", INTEL_FORMATS("cpu_atom"), "cpu_atom/events/mem-loads",
             "event=0xd0,umask=0x5,ldlat=3");

    assert_int_equal(events->len, 2);
    assert_int_equal(EVENT(events, 0)->leader.config, 0x8203);
    assert_int_equal(EVENT(events, 1)->leader.size, 0);
    assert_int_equal(EVENT(events, 1)->attr.type, 10);
    for (unsigned cpu = 0; cpu <= 12; cpu++) {
        assert_int_equal(pmu_event_runs_on(EVENT(events, 0), cpu), cpu < 8 || cpu == 12);
        assert_int_equal(pmu_event_runs_on(EVENT(events, 1), cpu), cpu >= 8 && cpu < 12);
    }
}

static void finds_ibs(void **)
{
    g_autoptr(GArray) events = FIND(NULL, "cpu/type", "4", "ibs_op/type", "11");

    assert_int_equal(events->len, 1);
    assert_int_equal(EVENT(events, 0)->attr.type, 11);
    assert_int_equal(EVENT(events, 0)->attr.config, 0);
    assert_true(EVENT(events, 0)->attr.sample_type & PERF_SAMPLE_DATA_SRC);
}

static void spreads_a_term_over_several_ranges(void **)
{
    g_autoptr(GArray) events =
        FIND(NULL, "cpu/type", "4", INTEL_FORMATS("cpu"), "cpu/format/event", "config:0-7,32-35",
             "cpu/format/edge", "config:18", "cpu/events/mem-loads", "event=0x1cd,edge");

    assert_int_equal(EVENT(events, 0)->attr.config, 0x1000400cd);
}

static void check_refused(GArray *events, GError **error, const char *cause)
{
    assert_null(events);
    assert_non_null(strstr((*error)->message, cause));
    g_clear_error(error);
}

static void says_what_is_missing(void **)
{
    GError *error = NULL;

    check_refused(FIND(&error, "cpu/type", "4"), &error, "no memory PMU");
    check_refused(FIND(&error, "ibs_op/type", "x"), &error, "ibs_op/type");
    check_refused(FIND(&error, "cpu/type", "4", "cpu/events/mem-loads", "event=1"), &error,
                  "format/event");
    check_refused(
        FIND(&error, "cpu/type", "4", INTEL_FORMATS("cpu"), "cpu/events/mem-loads", "event=0x100"),
        &error, "format/event");
}

#define P PERF_MEM_S
#define LOAD_HIT (P(OP, LOAD) | P(LVL, HIT))
#define LEVEL(bits, number) (P(LVL, bits) | P(LVLNUM, number))
#define REMOTE P(REMOTE, REMOTE)

static void decodes_data_sources(void **)
{
    static const struct {
        uint64_t source;
        enum served served;
        const char *level, *snoop;
    } cases[] = {
        {0, SERVED_UNKNOWN, "N/A", "N/A"},
        {LOAD_HIT | LEVEL(L1, L1) | P(SNOOP, NONE), SERVED_L1, "L1 hit", "None"},
        {LOAD_HIT | LEVEL(LFB, LFB), SERVED_FILL_BUFFER, "LFB/MAB hit", "N/A"},
        {LOAD_HIT | LEVEL(L3, L3) | P(SNOOP, HIT), SERVED_LLC, "L3 hit", "Hit"},
        {LOAD_HIT | LEVEL(L3, L3) | P(SNOOP, HITM), SERVED_LOCAL_HITM, "L3 hit", "HitM"},
        {P(OP, LOAD) | P(LVL, MISS) | LEVEL(L3, L3), SERVED_UNKNOWN, "L3 miss", "N/A"},
        {LOAD_HIT | LEVEL(REM_CCE1, L3) | REMOTE | P(SNOOP, HITM), SERVED_REMOTE_HITM,
         "Remote Cache hit", "HitM"},
        {LOAD_HIT | LEVEL(LOC_RAM, RAM) | P(SNOOP, MISS), SERVED_LOCAL_RAM, "RAM hit", "Miss"},
        /* Skylake and later give remote levels by number alone. */
        {LOAD_HIT | P(LVLNUM, RAM) | REMOTE, SERVED_REMOTE_RAM, "Remote RAM hit", "N/A"},
        {LOAD_HIT | P(LVLNUM, ANY_CACHE) | REMOTE | P(SNOOPX, FWD), SERVED_REMOTE_CACHE,
         "Remote Cache hit", "Fwd"},
        /* IBS before Zen 4, and from it on. */
        {LOAD_HIT | P(LVL, L3) | P(LVL, REM_CCE1) | P(SNOOP, HITM), SERVED_LOCAL_HITM, "L3 hit",
         "HitM"},
        {LOAD_HIT | P(LVL, REM_CCE2) | P(SNOOPX, PEER), SERVED_REMOTE_PEER, "Remote Cache hit",
         "Peer"},
        {LOAD_HIT | P(LVLNUM, L2) | REMOTE | P(HOPS, 0) | P(SNOOPX, PEER), SERVED_LOCAL_PEER,
         "L2 hit", "Peer"},
        {P(OP, STORE) | P(LVL, L1) | P(LVL, HIT), SERVED_STORE_L1_HIT, "L1 hit", "N/A"},
        {P(OP, STORE) | P(LVL, L1) | P(LVL, MISS), SERVED_STORE_L1_MISS, "L1 miss", "N/A"},
        {P(OP, STORE) | P(LVL, NA), SERVED_STORE_UNKNOWN, "N/A", "N/A"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_int_equal(data_source_served(cases[i].source), cases[i].served);
        assert_string_equal(data_source_level_name(cases[i].source), cases[i].level);
        assert_string_equal(data_source_snoop_name(cases[i].source), cases[i].snoop);
    }
    assert_int_equal(data_source_op(P(OP, NA) | P(LOCK, LOCKED)), 0);
    assert_int_equal(data_source_op(P(OP, STORE)), ACCESS_WRITE);
    assert_int_equal(data_source_op(P(OP, LOAD) | P(LOCK, LOCKED)), ACCESS_READ | ACCESS_LOCKED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_pebs_loads_and_stores),
        cmocka_unit_test(gives_each_kind_of_core_its_events_and_leader),
        cmocka_unit_test(finds_ibs),
        cmocka_unit_test(spreads_a_term_over_several_ranges),
        cmocka_unit_test(says_what_is_missing),
        cmocka_unit_test(decodes_data_sources),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
