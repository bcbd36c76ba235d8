#include "agent/names/containers.h"
#include "tests/support/scratch.h"

#include <setjmp.h>
#include <sys/stat.h>

#include <cmocka.h>

#define SHORT "0123456789ab"
#define ID SHORT "cdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OTHER "ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"
#define UID "2c4b2241-5c01-11e9-8e4e-42010a800002"
#define SLICE "kubepods-burstable-pod2c4b2241_5c01_11e9_8e4e_42010a800002.slice"
#define TASKS "run/containerd/io.containerd.runtime.v2.task"
#define KUBELET_LABELS                                                                   \
    "{\"io.kubernetes.container.name\": \"app\", \"io.kubernetes.pod.name\": \"web-0\"," \
    " \"io.kubernetes.pod.namespace\": \"shop\"}"

/* `expected` is "UNIT|CONTAINER|POD|NAMESPACE". */
static void assert_described(struct containers *containers, const char *path, const char *expected)
{
    g_autoptr(catalog) catalog = catalog_new();
    cgroup_id id = containers_describe(containers, catalog, path);
    const struct cgroup *cgroup = &catalog->cgroups[id];
    const char **text = catalog->strings;
    g_autofree char *found = g_strjoin("|", text[cgroup->unit], text[cgroup->container],
                                       text[cgroup->pod], text[cgroup->pod_namespace], NULL);
    assert_string_equal(found, expected);
    assert_string_equal(text[cgroup->path], path);
}

static void test_layouts(void **)
{
    static const char *const cases[][2] = {
        {"/", "|||"},
        {"/system.slice/nginx.service", "nginx.service|||"},
        {"/system.slice/podinfo.service/worker", "podinfo.service|||"},
        {"/user.slice/user-1000.slice/user@1000.service/app.slice/vim.scope", "vim.scope|||"},
        {"/docker/" ID, "|" SHORT "||"},
        {"/system.slice/docker-" ID ".scope", "docker-" ID ".scope|" SHORT "||"},
        {"/docker/" ID "/system.slice/cron.service", "|" SHORT "||"},
        {"/docker/" ID "0", "|||"},
        {"/kubepods/burstable/pod" UID "/" ID, "|" SHORT "|" UID "|"},
        {"/kubepods/pod" UID "/crio-" ID, "|" SHORT "|" UID "|"},
        {"/kubepods/pod" UID "/crio-conmon-" ID, "||" UID "|"},
        {"/kubepods.slice/kubepods-burstable.slice/" SLICE "/cri-containerd-" ID ".scope",
         "cri-containerd-" ID ".scope|" SHORT "|" UID "|"},
        {"/kubepods.slice/" SLICE "/crio-" ID ".scope/container",
         "crio-" ID ".scope|" SHORT "|" UID "|"},
        {"/system.slice/containerd.service/" SLICE ":cri-containerd:" ID,
         "containerd.service|" SHORT "|" UID "|"},
        {"/libpod_parent/libpod-" ID, "|" SHORT "||"},
        {"/libpod_parent/" OTHER "/libpod-" ID, "|" SHORT "||"},
        {"/machine.slice/machine-libpod_pod_" OTHER ".slice/libpod-" ID ".scope/container",
         "libpod-" ID ".scope|" SHORT "||"},
        {"/machine.slice/libpod-conmon-" ID ".scope", "libpod-conmon-" ID ".scope|||"},
        {"/system.slice/web.service/libpod-payload-" ID, "web.service|" SHORT "||"},
    };
    g_autoptr(containers) containers = containers_new(".");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_described(containers, cases[i][0], cases[i][1]);
}

static void test_each_runtime_and_the_kubelet(void **)
{
    static const char *const cases[][3] = {
        {"var/lib/docker/containers/" ID "/config.v2.json", "{\"Name\": \"/redis\"}",
         "|redis|" UID "|"},
        {"var/lib/docker/containers/" ID "/config.v2.json",
         "{\"Name\": \"/k8s_app_web-0\", \"Config\": {\"Labels\": " KUBELET_LABELS "}}",
         "|app|web-0|shop"},
        {TASKS "/k8s.io/" ID "/config.json",
         "{\"annotations\": {\"io.kubernetes.cri.container-type\": \"sandbox\","
         " \"io.kubernetes.cri.sandbox-name\": \"web-0\","
         " \"io.kubernetes.cri.sandbox-namespace\": \"shop\"}}",
         "|POD|web-0|shop"},
        {"run/containers/storage/overlay-containers/" ID "/userdata/config.json",
         "{\"annotations\": " KUBELET_LABELS "}", "|app|web-0|shop"},
        {"var/lib/containers/storage/vfs-containers/volatile-containers.json",
         "[{\"id\": \"" OTHER "\", \"names\": [\"no\"]}, {\"id\": \"" ID
         "\", \"names\": [\"db\"]}]",
         "|db|" UID "|"},
        {"var/log/containers/web-0_shop_side-car-" ID ".log", "", "|side-car|web-0|shop"},
        {"var/log/pods/shop_web-0_" UID "/app/0.log", "", "|" SHORT "|web-0|shop"},
        {"var/lib/docker/containers/" ID "/config.v2.json", "{\"Name\": ", "|" SHORT "|" UID "|"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_build_filename("host", cases[i][0], NULL);
        scratch_write(path, cases[i][1]);
        g_autoptr(containers) containers = containers_new("host");
        containers_notice(containers, "/kubepods/pod" UID "/" ID);
        scratch_remove("host");
        assert_described(containers, "/kubepods/pod" UID "/" ID, cases[i][2]);
    }
}

static void test_unusual_hosts(void **)
{
    scratch_write("etc/docker/daemon.json", "\ufeff{\"data-root\": \"/link\"}\r\n");
    scratch_write("data/containers/" OTHER "/config.v2.json", "{\"Name\": \"/kind-node\"}");
    scratch_write(TASKS "/default/by-ctr/config.json", "{}");
    scratch_write(TASKS "/moby/" ID "/init.pid", "1");
    assert_int_equal(symlink("/data", "link"), 0);
    assert_int_equal(mkfifo(TASKS "/moby/" ID "/config.json", 0600), 0);
    g_autoptr(containers) containers = containers_new(".");
    assert_described(containers, "/docker/" OTHER "/kubelet/" ID, "|kind-node||");
    assert_described(containers, "/default/by-ctr", "|by-ctr||");
    assert_described(containers, "/default/other", "|||");
}

static void test_names_written_late_and_kept_while_used(void **)
{
    g_autoptr(containers) containers = containers_new(".");
    containers_notice(containers, "/docker/" ID);
    scratch_write("var/lib/docker/containers/" ID "/config.v2.json", "{\"Name\": \"/late\"}");
    assert_described(containers, "/docker/" ID, "|late||");
    scratch_remove("var");
    for (int i = 0; i < 10000; i++) {
        g_autofree char *path = g_strdup_printf("/job-%d.scope", i);
        containers_notice(containers, path);
        if (i % 1000 == 0)
            assert_described(containers, "/docker/" ID, "|late||");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_layouts),
        scratch_test(test_each_runtime_and_the_kubelet),
        scratch_test(test_unusual_hosts),
        scratch_test(test_names_written_late_and_kept_while_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
