/* When a worker looks at its tables, and what it then tells the catalog. */
#include "worker/source/sources.h"

#include "skein/file.h"
#include "skein/log.h"
#include "skein/units.h"
#include "worker/source/folder/survey.h"
#include "worker/write/write.h"

#include <dirent.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    SETTLE_MICROSECONDS = 20000,   /* changes come in bursts */
    RETRY_MICROSECONDS = 1000000,  /* while there is no report to give */
    RESCAN_MICROSECONDS = 5000000, /* inotify does not see changes made on another machine */
    RESCAN_REST = 20,              /* a rescan waits at least this many times as long as the last one took */
};

/* What one survey is to do, and what came of it. */
typedef struct {
    uint64_t connection;
    json_int_t answers;
    bool must_answer;
    json_t *digests; /* as keys */
    json_t *removals;

    char *report; /* NULL if there is none to give */
    uint64_t report_hash;
    uint64_t microseconds;
} errand;

struct sk_sources {
    sk_source_site site;
    sk_arena *arena;
    sk_loop *loop;
    void (*send)(void *context, sk_bytes note);
    void *context;

    sk_survey *survey;
    sk_pool *pool;
    int watch;
    struct event *watch_event;
    struct event *settle_timer;
    struct event *rescan_timer;

    errand next;
    errand running; /* the pool's, while `busy` */
    bool busy;
    bool wanted;        /* another survey must follow the one that is running */
    uint64_t sent_hash; /* of the report that the catalog has, or 0 */
};

const sk_source_site *sk_sources_site(const sk_sources *sources) {
    return &sources->site;
}

static void start_timer(struct event *timer, uint64_t microseconds) {
    struct timeval delay = {(time_t)(microseconds / 1000000), (suseconds_t)(microseconds % 1000000)};
    evtimer_add(timer, &delay);
}

static void clear_errand(errand *job) {
    json_decref(job->digests);
    json_decref(job->removals);
    free(job->report);
    *job = (errand){0};
}

static void run_survey(void *context) {
    sk_sources *sources = context;
    errand *job = &sources->running;
    uint64_t start = sk_monotonic_microseconds();
    size_t index;
    const json_t *name;
    json_array_foreach (job->removals, index, name)
        if (json_is_string(name))
            sk_written_remove(&sources->site.folders, json_string_value(name));
    json_t *report = sk_survey_run(sources->survey, job->digests);
    job->report = report ? json_dumps(report, JSON_COMPACT) : NULL;
    job->report_hash = job->report ? XXH3_64bits(job->report, strlen(job->report)) | 1 : 0;
    json_decref(report);
    job->microseconds = sk_monotonic_microseconds() - start;
}

static void send_note(sk_sources *sources, const errand *job) {
    sk_buffer note = {0};
    sk_buffer_format(&note, "{\"version\":%d,\"answers\":%" JSON_INTEGER_FORMAT, SK_NOTE_VERSION,
                     job->answers);
    if (job->report_hash != sources->sent_hash) {
        sk_buffer_add_text(&note, ",\"report\":");
        sk_buffer_add_text(&note, job->report);
    }
    sk_buffer_add_text(&note, "}");
    sources->sent_hash = job->report_hash;
    sources->send(sources->context, (sk_bytes){(const uint8_t *)note.data, note.size});
    sk_buffer_free(&note);
}

static void request_survey(sk_sources *sources);

static void finish_survey(void *context) {
    sk_sources *sources = context;
    errand *job = &sources->running;
    sources->busy = false;
    if (!sources->pool)
        return;
    bool changed = job->report_hash != sources->sent_hash;
    bool listened_to = job->connection != 0 && job->connection == sources->next.connection;
    if (job->report && listened_to && (changed || job->must_answer))
        send_note(sources, job);
    /* Only a survey that found nothing new shows what a rescan costs. */
    uint64_t rest = SK_MAX((uint64_t)RESCAN_MICROSECONDS, changed ? 0 : job->microseconds * RESCAN_REST);
    start_timer(sources->rescan_timer, job->report ? rest : RETRY_MICROSECONDS);
    clear_errand(job);
    if (sources->wanted)
        request_survey(sources);
}

static void request_survey(sk_sources *sources) {
    sources->wanted = sources->busy;
    if (sources->busy)
        return;
    sources->busy = true;
    sources->running = sources->next;
    sources->next =
        (errand){sources->next.connection, sources->next.answers, false, json_object(), json_array()};
    sk_pool_submit(sources->pool, run_survey, finish_survey, sources);
}

static void on_timer(evutil_socket_t unused, short events, void *sources) {
    (void)unused;
    (void)events;
    request_survey(sources);
}

static void on_change(evutil_socket_t watch, short events, void *context) {
    (void)events;
    sk_sources *sources = context;
    char ignored[4096];
    while (read(watch, ignored, sizeof ignored) > 0)
        continue;
    if (!evtimer_pending(sources->settle_timer, NULL))
        start_timer(sources->settle_timer, SETTLE_MICROSECONDS);
}

void sk_sources_connected(sk_sources *sources) {
    sources->next.connection++;
    sources->next.answers = 0;
    sources->sent_hash = 0;
    request_survey(sources);
}

void sk_sources_receive(sk_sources *sources, sk_bytes note) {
    json_t *parsed = json_loadb((const char *)note.data, note.size, 0, NULL);
    if (sk_member_count(parsed, "version") != SK_NOTE_VERSION) {
        sk_log(SK_LOG_WARNING, 0, "ignored a note from the catalog that is not of version %d",
               SK_NOTE_VERSION);
        json_decref(parsed);
        return;
    }
    errand *job = &sources->next;
    if (sk_member_count(parsed, "look")) {
        job->answers = (json_int_t)sk_member_count(parsed, "look");
        job->must_answer = true;
    }
    size_t index;
    const json_t *name;
    json_array_foreach (json_object_get(parsed, "digest"), index, name)
        json_object_set_new(job->digests, json_string_value(name), json_true());
    json_array_extend(job->removals, json_object_get(parsed, "remove"));
    json_decref(parsed);
    request_survey(sources);
}

void sk_sources_end_query(sk_sources *sources, uint64_t query) {
    for (size_t i = 0; sk_source_kinds[i]; i++)
        sk_source_kinds[i]->end_query(sources->site.kind_states[i], query);
}

static const char *resolve_folder(sk_arena *arena, const char *path, const char *purpose, sk_error *error) {
    char *resolved = realpath(path, NULL);
    DIR *folder = resolved ? opendir(resolved) : NULL;
    const char *result = folder ? sk_arena_text(arena, resolved) : NULL;
    if (folder)
        closedir(folder);
    else
        sk_fail_system(error, "cannot read the %s folder %s", purpose, path);
    free(resolved);
    return result;
}

static bool open_site(sk_sources *sources, const sk_source_options *options, sk_error *error) {
    sk_source_site *site = &sources->site;
    size_t kinds = 0;
    while (sk_source_kinds[kinds])
        kinds++;
    site->kind_states = SK_NEW_ARRAY(sources->arena, void *, kinds + 1);
    site->worker = sk_arena_text(sources->arena, options->worker);
    if (options->data) {
        site->folders.data = resolve_folder(sources->arena, options->data, "data", error);
        if (!site->folders.data)
            return false;
    }
    if (!sk_folder_create(options->scratch, 0700, error))
        return false;
    site->folders.scratch = resolve_folder(sources->arena, options->scratch, "scratch", error);
    bool ok = site->folders.scratch != NULL;
    for (size_t i = 0; ok && i < kinds; i++) {
        site->kind_states[i] = sk_source_kinds[i]->create(site->database, options, error);
        ok = site->kind_states[i] != NULL;
    }
    return ok;
}

sk_sources *sk_sources_create(sk_loop *loop, duckdb_database database, const sk_source_options *options,
                              sk_error *error) {
    sk_sources *sources = sk_allocate(sizeof *sources);
    *sources = (sk_sources){{.database = database},
                            sk_arena_create(),
                            loop,
                            options->send,
                            options->context,
                            .watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                            .next = {.digests = json_object(), .removals = json_array()}};
    if (open_site(sources, options, error))
        sources->survey = sk_survey_create(&sources->site, sources->watch, error);
    if (!sources->survey) {
        sk_sources_destroy(sources);
        return NULL;
    }
    struct event_base *base = sk_loop_base(loop);
    sources->pool = sk_pool_create(loop, 1);
    sources->settle_timer = evtimer_new(base, on_timer, sources);
    sources->rescan_timer = evtimer_new(base, on_timer, sources);
    if (sources->watch >= 0) {
        sources->watch_event = event_new(base, sources->watch, EV_READ | EV_PERSIST, on_change, sources);
        event_add(sources->watch_event, NULL);
    }
    request_survey(sources);
    return sources;
}

static void free_sources(void *context) {
    sk_sources *sources = context;
    clear_errand(&sources->running);
    clear_errand(&sources->next);
    sk_arena_destroy(sources->arena);
    free(sources);
}

void sk_sources_destroy(sk_sources *sources) {
    if (!sources)
        return;
    if (sources->survey) {
        sk_survey_stop(sources->survey);
        sk_pool_destroy(sources->pool);
        sources->pool = NULL;
        sk_survey_destroy(sources->survey);
        event_free(sources->settle_timer);
        event_free(sources->rescan_timer);
    }
    if (sources->watch_event)
        event_free(sources->watch_event);
    if (sources->watch >= 0)
        close(sources->watch);
    for (size_t i = 0; sk_source_kinds[i]; i++)
        if (sources->site.kind_states[i])
            sk_source_kinds[i]->destroy(sources->site.kind_states[i]);
    /* The end of the last survey may still be posted on the loop. */
    if (sources->busy)
        sk_loop_post(sources->loop, free_sources, sources);
    else
        free_sources(sources);
}
