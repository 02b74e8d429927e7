/* Control groups, read from folders that are laid out as Linux lays them out. */
#include "skein/file.h"
#include "skein/machine.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Takes paths and contents in turn, up to a NULL. */
static sk_cgroup_limits limits_of(const char *const *files) {
    char root[] = "/tmp/skein-cgroup-XXXXXX";
    assert_non_null(mkdtemp(root));
    sk_error error;
    for (; *files != NULL; files += 2) {
        char *path = sk_format("%s/%s", root, files[0]);
        char *folder = sk_format("%.*s", (int)(strrchr(path, '/') - path), path);
        assert_true(sk_folder_create(folder, 0700, &error));
        FILE *file = fopen(path, "w");
        assert_true(file != NULL && fputs(files[1], file) >= 0 && fclose(file) == 0);
        free(folder);
        free(path);
    }
    sk_cgroup_limits limits = sk_cgroup_read(root);
    sk_folder_remove(root);
    return limits;
}

static void version_1_has_a_group_for_each_controller(void **state) {
    sk_cgroup_limits limits = limits_of(
        (const char *[]){"proc/self/cgroup", "5:cpuset:/other\n4:memory:/jobs/a\n3:cpu,cpuacct:/b\n0::/\n",
                         "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n",
                         "sys/fs/cgroup/memory/jobs/memory.limit_in_bytes", "3000\n",
                         "sys/fs/cgroup/memory/jobs/a/memory.limit_in_bytes", "5000\n",
                         "sys/fs/cgroup/memory/b/memory.limit_in_bytes", "1000\n",
                         "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n", "sys/fs/cgroup/cpu/b/cpu.cfs_quota_us",
                         "250000\n", "sys/fs/cgroup/cpu/b/cpu.cfs_period_us", "100000\n", NULL});
    assert_int_equal(limits.memory, 3000);
    assert_int_equal(limits.cores, 3);
}

static void a_container_sees_its_own_group_as_the_root(void **state) {
    sk_cgroup_limits limits =
        limits_of((const char *[]){"proc/self/cgroup", "4:memory:/docker/1f\n",
                                   "sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n", NULL});
    assert_int_equal(limits.memory, 7000);
    assert_int_equal(limits.cores, UINT64_MAX);
}

static void version_2_has_one_group(void **state) {
    sk_cgroup_limits limits =
        limits_of((const char *[]){"proc/self/cgroup", "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max", "max\n",
                                   "sys/fs/cgroup/a/memory.max", "4000\n", "sys/fs/cgroup/a/cpu.max",
                                   "max 100000\n", "sys/fs/cgroup/a/b/cpu.max", "200000 100000\n", NULL});
    assert_int_equal(limits.memory, 4000);
    assert_int_equal(limits.cores, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_has_a_group_for_each_controller),
        cmocka_unit_test(a_container_sees_its_own_group_as_the_root),
        cmocka_unit_test(version_2_has_one_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
