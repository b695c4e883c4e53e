#include "cli/fix/protection.h"

#include <string.h>

#include "base/path.h"
#include "base/requirements.h"
#include "base/text.h"
#include "cli/common/json_reading.h"
#include "cli/installers/resolving.h"
#include "host/files.h"
#include "host/packages.h"
#include "policy/advice/builds.h"
#include "policy/advice/package_remedies.h"
#include "policy/advice/remedy.h"
#include "policy/advice/uv_lock.h"
#include "policy/catalog/known_packages.h"

static const char built_from_source[] = "was built from source";

static const char *text_in(Arena *arena, const char *directory, const char *name)
{
    Text text = {.arena = arena};
    file_read(path_join(arena, directory, name), (size_t)64 << 20, &text);
    return text_string(&text);
}

static const cJSON *direct_url_of(Arena *arena, const Record *record)
{
    return json_from_file(arena, path_join(arena, record->path, "direct_url.json"));
}

static const char *direct_origin(Arena *arena, const cJSON *origin)
{
    const char *url = json_text(origin, "url");
    if (cJSON_IsTrue(json_member(json_member(origin, "dir_info"), "editable")))
        return format(arena, "is an editable install of %s", url);
    if (json_member(origin, "dir_info"))
        return format(arena, "was installed from the folder %s", url);
    if (json_member(origin, "vcs_info"))
        return format(arena, "was installed from the source at %s", url);
    return format(arena, "came from a file or a URL, %s", url);
}

/* A URL has %20 for a space, so a path with a % in it is not looked for. */
static const char *conda_origin(Arena *arena, const Record *record)
{
    const char *path = record->url ? after_prefix(record->url, "file://") : NULL;
    if (path && !strchr(path, '%') &&
        !(file_exists(path) &&
          file_exists(path_join(arena, path_parent(arena, path), "repodata.json"))))
        return format(arena, "came from a file that is in no channel, %s", path);
    if (record->url && (strstr(record->url, "nightly/") || strstr(record->url, "/conda-bld/")))
        return "is a nightly or a local build that no index keeps";
    return NULL;
}

/* Indexes have labels such as +cu128, +cpu and +pt24cu121. */
static bool has_private_label(const char *version)
{
    const char *label = strchr(version, '+');
    return label && !after_prefix(label, "+cu") && !after_prefix(label, "+cpu") &&
           !after_prefix(label, "+pt") && !after_prefix(label, "+rocm");
}

const char *why_irreplaceable(const Installer *installer, const Record *record)
{
    Arena *arena = installer->context->scratch;
    if (record->kind == RECORD_CONDA)
        return conda_origin(arena, record);
    const cJSON *origin = direct_url_of(arena, record);
    if (origin)
        return direct_origin(arena, origin);
    if (ends_with(record->path, ".egg-link"))
        return "is an editable install";
    if (has_private_label(record->version))
        return "is a local or a vendor's build that no index has";
    if (strstr(record->version, "dev"))
        return "is a nightly or a local build that no index keeps";
    /* The distribution's own packages are only hidden, and stay on the disk. */
    if (record->kind == RECORD_EGG && equal(record->file_list, record->path) &&
        !path_within(record->path, "/usr/lib"))
        return "was installed from source, by setup.py";
    /* PyPI takes no wheel with this tag, and a compiler gives no other. */
    if (!strchr(record->version, '+') && strstr(text_in(arena, record->path, "WHEEL"), "-linux_"))
        return built_from_source;
    return NULL;
}

bool is_from_locked_source(const Installer *installer, const Record *record)
{
    Arena *arena = installer->context->scratch;
    const char *url = installer->lock ? json_text(direct_url_of(arena, record), "url") : NULL;
    if (!url)
        return false;
    const char *path = after_prefix(url, "file://");
    const char *lock = text_in(arena, NULL, installer->lock);
    const char *place = path ? path_base(path_tidy(arena, path)) : url;
    return (path && same_path(path, path_parent(arena, installer->manifest))) ||
           strstr(lock, format(arena, "/%s", place)) ||
           strstr(lock, format(arena, "\"%s", place)) ||
           strstr(lock, format(arena, " %s\n", place)) || strstr(lock, url);
}

static bool asks_for_rebuild(const List *steps, const Record *record)
{
    FOR_EACH (const Step, step, steps)
        if (step->kind == STEP_REBUILD && equal(step->name, record->name))
            return true;
    return false;
}

static void protect(Arena *arena, List *list, const Record *record, const char *reason)
{
    Protected *protected = reason ? ARENA_NEW(arena, Protected) : NULL;
    if (protected)
        *protected = (Protected){record, reason};
    list_add(arena, list, protected);
}

static bool is_for_cpu(const char *version, const char *build)
{
    return strstr(version, "+cpu") || (build && strstr(build, "cpu"));
}

static const char *why_it_stays(const Installer *installer, const List *steps,
                                const PackageChange *change, const Record *record)
{
    const char *reason = why_irreplaceable(installer, record);
    if ((reason == built_from_source && asks_for_rebuild(steps, record)) ||
        (reason && change_brings(change, record) && is_from_locked_source(installer, record)))
        return NULL;
    bool is_for_gpu =
        strstr(record->version, "+cu") || (record->build && strstr(record->build, "cuda"));
    if (!reason && is_for_gpu && change->version && is_for_cpu(change->version, change->build))
        return "is a build for the GPU, with the index's for the CPU";
    return reason;
}

List protected_from_steps(const Installer *installer, const Records *records, const List *steps)
{
    Arena *arena = installer->context->scratch;
    List protected = {0};
    FOR_EACH (const Step, step, steps) {
        bool is_same_again = step->kind == STEP_REINSTALL || step->kind == STEP_REBUILD;
        PackageChange change = {step->name,
                                step->kind == STEP_REMOVE ? NULL
                                : is_same_again           ? ""
                                                          : "?",
                                .is_conda = installer_uses_conda(installer, step)};
        List replaced = change_replaces(records, &change);
        FOR_EACH (const Record, record, &replaced)
            if (step_replaces_version(arena, step, record->version) &&
                !(step->kind == STEP_REMOVE && steps_bring_back(steps, step->name)))
                protect(arena, &protected, record, why_it_stays(installer, steps, &change, record));
    }
    return protected;
}

static bool is_locked_from_index(const Installer *installer, const Record *record)
{
    Arena *arena = installer->context->scratch;
    if (installer->manager != MANAGER_UV_PROJECT)
        return installer->manager == MANAGER_PIXI;
    UvLock lock = uv_lock_read(arena, installer->lock);
    const LockedPackage *locked =
        uv_lock_find(&lock, record->name, format(arena, "==%s", record->version));
    return locked && locked->index;
}

static bool can_be_had(const Installer *installer, const List *records, bool from_own_index)
{
    Arena *arena = installer->context->scratch;
    Remedy again = {0};
    FOR_EACH (const Record, record, records) {
        Step step = {STEP_REINSTALL, record->name, format(arena, "==%s", record->version),
                     .alone = true};
        if (from_own_index)
            step.index =
                index_of_build(arena, &(Package){record->name, .version_text = record->version});
        if (!step_is_plain(&step))
            return false;
        again = remedy_then(arena, again, remedy_of(arena, step));
    }
    return index_has(installer, &again.steps);
}

List protected_from_resolution(const Resolution *resolution, const List *steps)
{
    const Installer *installer = resolution->installer;
    Arena *arena = resolution->arena;
    List protected = {0};
    List to_ask_for = {0};
    FOR_EACH (const PackageChange, change, &resolution->changes) {
        List replaced = change_replaces(resolution->records, change);
        FOR_EACH (const Record, record, &replaced) {
            protect(arena, &protected, record, why_it_stays(installer, steps, change, record));
            if (record->kind != RECORD_CONDA && !why_irreplaceable(installer, record) &&
                !(change_brings(change, record) && *change->version) &&
                !is_locked_from_index(installer, record))
                list_add(arena, &to_ask_for, record);
        }
    }
    if (protected.count || !to_ask_for.count || can_be_had(installer, &to_ask_for, true))
        return protected;
    FOR_EACH (const Record, record, &to_ask_for) {
        List one = {0};
        list_add(arena, &one, record);
        /* The user's index may be a mirror of PyTorch's. */
        if (!(to_ask_for.count > 1 && can_be_had(installer, &one, true)) &&
            !(strchr(record->version, '+') && can_be_had(installer, &one, false)))
            protect(arena, &protected, record, "is not in the index");
    }
    return protected;
}

static bool uses_gpu(const Checkup *checkup, const Installed *installed)
{
    return !is_left_to_cpu(checkup->context, checkup->inventory, installed);
}

List projects_on_gpu(const Checkup *checkup)
{
    List projects = {0};
    FOR_EACH (const Installed, installed, &checkup->inventory->packages) {
        const char *project = known_package(installed->package.name)->project;
        list_add(checkup->arena, &projects,
                 *project && uses_gpu(checkup, installed) ? project : NULL);
    }
    return projects;
}

const Installed *now_without_gpu(const Checkup *after, const List *on_gpu)
{
    List still = projects_on_gpu(after);
    FOR_EACH (const Installed, installed, &after->inventory->packages) {
        const char *project = known_package(installed->package.name)->project;
        if (list_has_string(on_gpu, project) && !list_has_string(&still, project))
            return installed;
    }
    return NULL;
}
