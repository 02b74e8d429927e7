/* One thread lists the folders and another asks the databases, so that a slow server delays no file. */
#include "worker/source/reporter.h"

#include "skein/log.h"
#include "skein/units.h"
#include "worker/source/databases.h"
#include "worker/source/folder/lister.h"
#include "worker/source/folder/removal.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    SETTLE_MICROSECONDS = 20000,  /* changes come in bursts */
    RETRY_MICROSECONDS = 1000000, /* until the databases have answered once */
    POLL_MICROSECONDS = 5000000,
    POLL_REST =
        400, /* the wait for the next poll, in multiples of the processor time that the last one took */
};

/* What one pass over the folders is to do, and what came of it. */
typedef struct {
    uint64_t connection;
    bool is_first; /* on that connection */
    bool polls;
    json_t *roster;
    json_t *looks;
    json_t *removals;
    json_t *databases; /* NULL if they have not answered since the last pass */

    sk_entries entries;
    char *note; /* NULL if there is nothing to say */
    uint64_t poll_microseconds;
} folder_pass;

/* Likewise for the databases. Its looks go on to the next pass over the folders. */
typedef struct {
    uint64_t connection;
    json_t *looks;
    json_t *entries;
    sk_error error;
} database_pass;

typedef struct {
    sk_pool *thread;
    struct event *timer;
    bool busy;
    bool wanted; /* another pass must follow the one that is running */
} pass_runner;

struct sk_reporter {
    const sk_source_site *site;
    sk_loop *loop;
    void (*send)(void *context, sk_bytes note);
    void *context;
    bool has_databases;
    bool stopping;

    pass_runner folders;
    folder_pass next;
    folder_pass running;
    sk_lister *lister;
    json_t *listed_databases; /* the folder thread's */
    int notices;
    struct event *notice_event;
    struct event *settle_timer;

    pass_runner databases;
    json_t *database_looks;
    database_pass asking;
    bool databases_answered;
    bool databases_failing;
};

static void start_timer(struct event *timer, uint64_t microseconds) {
    event_add(timer,
              &(struct timeval){(time_t)(microseconds / 1000000), (suseconds_t)(microseconds % 1000000)});
}

static bool claim(pass_runner *runner) {
    runner->wanted = runner->busy;
    runner->busy = true;
    return !runner->wanted;
}

/* ---- Folders ---- */

static void clear_pass(folder_pass *pass) {
    json_decref(pass->roster);
    json_decref(pass->looks);
    json_decref(pass->removals);
    json_decref(pass->databases);
    sk_entries_clear(&pass->entries);
    free(pass->note);
    *pass = (folder_pass){0};
}

static void write_listing(sk_reporter *self, folder_pass *pass, bool complete, json_t *answers) {
    json_t *listing = json_object();
    sk_lister_report(self->lister, complete, &pass->entries, listing);
    json_t *databases = pass->databases ? pass->databases : self->listed_databases;
    sk_databases_compare(sk_member_flag(listing, "complete") ? NULL : self->listed_databases, databases,
                         &pass->entries);
    json_incref(databases);
    json_decref(self->listed_databases);
    self->listed_databases = databases;
    if (pass->entries.count > 0 || json_object_size(listing) > 0 || json_array_size(answers) > 0) {
        json_object_update_new(listing, json_pack("{sO sO* sb}", "answers", answers, "roster", pass->roster,
                                                  "databases", self->has_databases));
        json_t *note = json_pack("{si sO}", "version", SK_NOTE_VERSION, "listing", listing);
        pass->note = json_dumps(note, JSON_COMPACT);
        json_decref(note);
    }
    json_decref(listing);
}

static uint64_t thread_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void pass_over_folders(void *context) {
    sk_reporter *self = context;
    folder_pass *pass = &self->running;
    size_t index;
    const json_t *item;
    json_array_foreach (pass->removals, index, item)
        sk_written_remove(&self->site->folders, json_string_value(item));
    sk_lister_catch_up(self->lister);
    if (pass->polls) {
        uint64_t start = thread_microseconds();
        sk_lister_poll(self->lister);
        pass->poll_microseconds = thread_microseconds() - start;
    }
    bool complete = pass->is_first;
    json_t *answers = json_array();
    json_array_foreach (pass->looks, index, item) {
        sk_lister_look(self->lister, item);
        complete |= sk_member_flag(item, "complete");
        json_array_append(answers, json_object_get(item, "number"));
    }
    write_listing(self, pass, complete, answers);
    json_decref(answers);
}

static void request_folder_pass(sk_reporter *self);

static void finish_folder_pass(void *context) {
    sk_reporter *self = context;
    folder_pass *pass = &self->running;
    self->folders.busy = false;
    if (self->stopping)
        return;
    if (pass->note && pass->connection != 0 && pass->connection == self->next.connection) {
        for (size_t i = 0; i < pass->entries.count; i++)
            self->send(self->context,
                       (sk_bytes){(const uint8_t *)pass->entries.pages[i].data, pass->entries.pages[i].size});
        self->send(self->context, (sk_bytes){(const uint8_t *)pass->note, strlen(pass->note)});
    }
    /* Only a poll that found nothing new shows what polling costs. */
    if (pass->polls)
        start_timer(self->folders.timer, SK_MAX((uint64_t)POLL_MICROSECONDS,
                                                pass->note ? 0 : pass->poll_microseconds * POLL_REST));
    if (self->notice_event)
        event_add(self->notice_event, NULL);
    clear_pass(pass);
    if (self->folders.wanted)
        request_folder_pass(self);
}

/* A listing without the databases' tables would be a short one, so there is none until they have answered. */
static void request_folder_pass(sk_reporter *self) {
    if (!self->databases_answered || !claim(&self->folders))
        return;
    self->running = self->next;
    self->next = (folder_pass){self->running.connection, .looks = json_array(), .removals = json_array()};
    sk_pool_submit(self->folders.thread, pass_over_folders, finish_folder_pass, self);
}

static void on_notice(evutil_socket_t unused, short events, void *context) {
    (void)unused, (void)events;
    start_timer(((sk_reporter *)context)->settle_timer, SETTLE_MICROSECONDS);
}

static void on_settled(evutil_socket_t unused, short events, void *self) {
    (void)unused, (void)events;
    request_folder_pass(self);
}

static void on_poll(evutil_socket_t unused, short events, void *context) {
    (void)unused, (void)events;
    sk_reporter *self = context;
    self->next.polls = true;
    request_folder_pass(self);
}

/* ---- Databases ---- */

static void ask_databases(void *context) {
    sk_reporter *self = context;
    self->asking.entries = sk_databases_describe(self->site, &self->asking.error);
}

static void request_database_pass(sk_reporter *self);

/* A database that cannot be reached keeps its last tables: leaving them out would give short answers. */
static void finish_database_pass(void *context) {
    sk_reporter *self = context;
    database_pass pass = self->asking;
    self->databases.busy = false;
    if (pass.entries) {
        json_decref(self->next.databases);
        self->next.databases = pass.entries;
    } else if (!self->databases_failing) {
        sk_log(SK_LOG_WARNING, 0, "%s", pass.error.message);
    }
    self->databases_answered |= pass.entries != NULL;
    self->databases_failing = pass.entries == NULL;
    if (pass.connection == self->next.connection)
        json_array_extend(self->next.looks, pass.looks);
    json_decref(pass.looks);
    if (self->stopping)
        return;
    if (self->has_databases)
        start_timer(self->databases.timer, self->databases_answered ? POLL_MICROSECONDS : RETRY_MICROSECONDS);
    request_folder_pass(self);
    if (self->databases.wanted)
        request_database_pass(self);
}

static void request_database_pass(sk_reporter *self) {
    if (!claim(&self->databases))
        return;
    self->asking = (database_pass){self->next.connection, self->database_looks};
    self->database_looks = json_array();
    sk_pool_submit(self->databases.thread, ask_databases, finish_database_pass, self);
}

static void on_database_timer(evutil_socket_t unused, short events, void *self) {
    (void)unused, (void)events;
    request_database_pass(self);
}

/* ---- The interface ---- */

void sk_reporter_connected(sk_reporter *reporter, const json_t *roster) {
    folder_pass *next = &reporter->next;
    next->connection++;
    next->is_first = true;
    json_decref(next->roster);
    next->roster = json_deep_copy(roster);
    json_array_clear(next->looks);
    json_array_clear(next->removals);
    json_array_clear(reporter->database_looks);
    request_folder_pass(reporter);
}

static bool concerns_databases(const json_t *look) {
    size_t index;
    const json_t *file;
    json_array_foreach (json_object_get(look, "files"), index, file)
        if (sk_member_text(file, "name") && *sk_member_text(file, "name") == '/')
            return true;
    return sk_member_flag(look, "databases");
}

void sk_reporter_look(sk_reporter *reporter, const json_t *look) {
    if (reporter->has_databases && concerns_databases(look)) {
        json_array_append_new(reporter->database_looks, json_deep_copy(look));
        request_database_pass(reporter);
    } else {
        json_array_append_new(reporter->next.looks, json_deep_copy(look));
        request_folder_pass(reporter);
    }
}

void sk_reporter_remove(sk_reporter *reporter, const json_t *files) {
    json_t *copy = json_deep_copy(files);
    json_array_extend(reporter->next.removals, copy);
    json_decref(copy);
    request_folder_pass(reporter);
}

sk_reporter *sk_reporter_create(sk_loop *loop, const sk_source_site *site, const sk_source_options *options) {
    struct event_base *base = sk_loop_base(loop);
    sk_reporter *self = sk_allocate(sizeof *self);
    *self = (sk_reporter){site,
                          loop,
                          options->send,
                          options->context,
                          options->postgres.count > 0,
                          .folders = {sk_pool_create(loop, 1), evtimer_new(base, on_poll, self)},
                          .next = {.polls = true, .looks = json_array(), .removals = json_array()},
                          .notices = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                          .settle_timer = evtimer_new(base, on_settled, self),
                          .databases = {sk_pool_create(loop, 1), evtimer_new(base, on_database_timer, self)},
                          .database_looks = json_array()};
    self->lister = sk_lister_create(&site->folders, self->notices);
    if (self->notices >= 0)
        self->notice_event = event_new(base, self->notices, EV_READ, on_notice, self);
    request_database_pass(self);
    return self;
}

void sk_reporter_destroy(sk_reporter *reporter) {
    if (!reporter)
        return;
    reporter->stopping = true;
    sk_pool_destroy(reporter->folders.thread);
    sk_pool_destroy(reporter->databases.thread);
    sk_loop_drain(reporter->loop);
    event_free(reporter->folders.timer);
    event_free(reporter->databases.timer);
    event_free(reporter->settle_timer);
    if (reporter->notice_event)
        event_free(reporter->notice_event);
    sk_lister_destroy(reporter->lister);
    if (reporter->notices >= 0)
        close(reporter->notices);
    clear_pass(&reporter->running);
    clear_pass(&reporter->next);
    json_decref(reporter->listed_databases);
    json_decref(reporter->database_looks);
    free(reporter);
}
