/* The plugin ABI. A probe is a shared object that exports accelvitals_probe().
 *
 * Structs that begin with `size` only ever grow at the end; the others are frozen. Strings are UTF-8 and are copied
 * before a call returns. No memory changes owner and no exception crosses this boundary. */
#ifndef ACCELVITALS_PROBE_H
#define ACCELVITALS_PROBE_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { AV_ABI_VERSION = 1 };

enum av_status { AV_SKIP = -1, AV_PASS = 0, AV_WARN = 1, AV_UNKNOWN = 2, AV_FAIL = 3 };

enum av_action {
  AV_ACTION_NONE,
  AV_ACTION_RESTART_JOB,
  AV_ACTION_FIX_SOFTWARE,
  AV_ACTION_RESET_GPU,
  AV_ACTION_REBOOT,
  AV_ACTION_CHECK_FABRIC,
  AV_ACTION_SERVICE_HARDWARE
};

/* Among findings of one status, the one in the lowest layer is the cause. */
enum av_layer {
  AV_LAYER_HARDWARE,
  AV_LAYER_KERNEL_MODULE,
  AV_LAYER_DEVICE_NODES,
  AV_LAYER_LIBRARIES,
  AV_LAYER_API_CALLS,
  AV_LAYER_TOOLKITS,
  AV_LAYER_SITE
};

/* How a reason relates to other findings. */
enum av_role {
  AV_ROLE_STANDALONE,
  AV_ROLE_SOURCE,     /* its failure takes down what is built on it */
  AV_ROLE_SYMPTOM,    /* a source in this probe, or in one that it builds on, can explain it */
  AV_ROLE_DEFERRAL,   /* the check may not run now, so an earlier failure of it stands */
  AV_ROLE_NO_EVIDENCE /* the same, for a check that should have run; on a device, it warns after a day */
};

/* When a failure begins to count. Until then the daemon reports `unknown`. */
enum av_onset {
  AV_ONSET_AT_ONCE,
  AV_ONSET_SECOND_TRY,  /* when a fresh process gives it too; never while the host is short of memory */
  AV_ONSET_AFTER_START, /* at once, but not in the first minutes after a boot, a driver load or a reset */
  AV_ONSET_LASTING,     /* the same, and the daemon must have seen it last, since it is itself the sign of a reset */
  AV_ONSET_BLOCKED_CALL /* at once, unless a job may be keeping the driver waiting */
};

/* What ends a failure, besides `accelvitals clear` and another card in its slot. */
enum av_recovery {
  AV_RECOVERY_NEXT_PASS,
  AV_RECOVERY_SAME_CONDITION, /* a pass under the condition that it failed under */
  AV_RECOVERY_RESET,          /* a reboot, or a pass, which the probe gives only once a reset is proven */
  AV_RECOVERY_REPAIR          /* nothing else */
};

/* What the device was doing when a finding was made. */
enum av_condition {
  AV_CONDITION_ROUTINE,
  AV_CONDITION_LOAD, /* a job's work */
  AV_CONDITION_DEEP  /* a test such as `check --deep` or `--load`. Only its pass ends such a failure. */
};

/* What an unanswered step means. */
enum av_step_kind {
  AV_STEP_VENDOR,   /* a hang or crash fails the node */
  AV_STEP_ADVISORY, /* a vendor call that no job is known to need: it warns */
  AV_STEP_OWN       /* the probe's own work: the result is unknown */
};

/* Node events that make a probe run before its interval is up. */
enum av_event {
  AV_EVENT_SOFTWARE = 1,  /* libraries, the loader cache or module files changed */
  AV_EVENT_DEVICE = 2,    /* a module or device came or went */
  AV_EVENT_LINK = 4,      /* a network or RDMA link or address changed */
  AV_EVENT_KERNEL_LOG = 8 /* the kernel logged a line */
};

enum av_metric_kind { AV_GAUGE, AV_COUNTER };

enum av_option_kind {
  AV_OPTION_TEXT,
  AV_OPTION_NUMBER,
  AV_OPTION_CHOICE,
  AV_OPTION_LIST,
  AV_OPTION_PATHS,
  AV_OPTION_DURATION /* the config says 1h30m, and the run gets a number of seconds */
};

/* Where an event comes from. Links need no watch, and the kernel log has `log_words`. */
enum av_watch_kind {
  AV_WATCH_FOLDERS,   /* `places` are absolute paths of folders, with shell wildcards */
  AV_WATCH_LIBRARIES, /* the folders in ld.so.conf, LD_LIBRARY_PATH and driver_library_dirs; `places` is unused */
  AV_WATCH_ROOTS,     /* `places` are trees in which the folders of AV_EVENT_SOFTWARE are watched as well */
  AV_WATCH_UEVENTS    /* `places` are kernel subsystems, whose uevents give AV_EVENT_DEVICE */
};

enum av_expectation_kind {
  AV_EXPECT_TEXT,
  AV_EXPECT_NUMBER,        /* from `least` to `most` */
  AV_EXPECT_COUNT,         /* the same, and whole */
  AV_EXPECT_DEVICES,       /* a count; above 0, it says that the node is meant to have hardware */
  AV_EXPECT_RELEASE,       /* the run gets MAJOR.MINOR, with MAJOR from `least` to `most` */
  AV_EXPECT_VERSION_RANGE, /* such as "550" or ">=550, <580" */
  AV_EXPECT_SONAMES,       /* a list; each is `stem` and then a version */
  AV_EXPECT_TEXTS          /* one text, or a list of them; none is empty */
};

/* What a probe does under `check --load`, after its run of `--deep`. */
enum av_load_role {
  AV_LOAD_NONE,
  AV_LOAD_WATCHES, /* it runs every few seconds while the load lasts, and once after it */
  AV_LOAD_MAKES    /* it runs once more, with load_ms. What it then reports is added to its first result. */
};

enum av_presence { AV_PRESENCE_UNKNOWN, AV_ABSENT, AV_PRESENT };

typedef struct av_pair {
  const char* name;
  const char* value;
} av_pair;

typedef struct av_reason {
  const char* code;
  int32_t status, action, layer, role;
  const char* meaning;
} av_reason;

typedef struct av_course {
  int32_t onset, recovery;
} av_course;

/* What a reason means for the findings of other probes. */
typedef struct av_relations {
  /* Reason codes, separated by spaces; may be NULL. Such a finding on the same device, or on one of its ports, is a
   * symptom of this one and gets its fix, unless it is the worse of the two. */
  const char* explains;
  /* Not 0: the node would be worse off after a reboot. Each fix that may reboot then tells of this finding. */
  int32_t makes_reboot_unsafe;
} av_relations;

typedef struct av_option {
  const char* name;
  int32_t kind;
  const char* choices;  /* for AV_OPTION_CHOICE, separated by spaces */
  const char* fallback; /* the value when the config gives none, or NULL */
} av_option;

/* Each list is separated by spaces, and may be NULL. */
typedef struct av_watch {
  int32_t kind;
  uint32_t event; /* the av_event that a change of a watched folder gives */
  const char* places;
  const char* names; /* patterns for the entries of a folder that count; with none, all do */
} av_watch;

/* A key under `expect` in the config. Begin its name with the probe's: such a key stays valid while the plugin is not
 * loaded. Where two plugins declare one key, the first declaration holds. */
typedef struct av_expectation {
  const char* name;
  int32_t kind;
  double least, most;
  const char* stem;
  const char* form; /* what it takes, for the error message: "a release such as 12.4". May be NULL. */
} av_expectation;

/* How hard a test works a device. 0 where that does not matter. */
typedef struct av_intensity {
  int64_t length_ms, watts;
} av_intensity;

/* With the probe's name, a finding's unique key. `device` and `subject` may be NULL. */
typedef struct av_key {
  const char* check;
  const char* device;
  const char* subject;
} av_key;

typedef struct av_finding {
  size_t size;
  av_key key;
  int32_t status, action, layer, role;
  const char* reason; /* NULL only for a plain pass */
  const char* message;
  const char* fix;
  const av_pair* evidence;
  size_t evidence_count;
  av_course course;
  int32_t condition;
  /* For what a later run cannot see again, such as a line of a log: all that it takes to report the finding once more,
   * in at most 512 KiB. Later runs of this boot find it in `holds`, until one completes without it or an operator ends
   * it. */
  const char* memo;
  /* What the fault consists of, such as its error codes or devices. `accelvitals accept` covers only these. A test's
   * pass ends a failure only if it names all that the failure named. */
  const char* const* extent;
  size_t extent_count;
  av_intensity intensity; /* of a test's pass, what it reached; of a failure, what a pass must reach to end it */
  int32_t is_shared;      /* not 0: its cause lies outside this device, so it never counts toward recurring_fault */
} av_finding;

/* Something that the daemon remembers for a probe. The probe's own state is only for cursors and baselines. */
typedef struct av_memo {
  av_key key;
  const char* reason; /* of a hold; else "" */
  const char* text;
} av_memo;

typedef struct av_metric {
  size_t size;
  const char* name; /* exported with the prefix accelvitals_ */
  const char* help;
  int32_t kind;
  double value;
  const av_pair* labels;
  size_t label_count;
} av_metric;

/* The card that is in a device's slot. What is not known is NULL. */
typedef struct av_card {
  size_t size;
  const char* device;
  const char* uuid;
  const char* serial;
} av_card;

/* What one run knows of a GPU, a port or another device. The daemon joins what all probes say, and remembers it. */
typedef struct av_device {
  size_t size;
  const char* device;
  const char* kind;       /* "gpu", "port", or a word of your own */
  int32_t presence;       /* av_presence */
  const av_pair* details; /* such as index, uuid, serial, model, slot, guid, lid and interface */
  size_t detail_count;
  const av_pair* jobs; /* for each process that uses it now: its pid, and its job */
  size_t job_count;
} av_device;

/* Something that happened, for `accelvitals history`. Give each one once. What is not known is NULL. */
typedef struct av_history_event {
  size_t size;
  const char* kind; /* such as "xid" */
  const char* device;
  const char* job; /* if NULL, the daemon looks for the evidence "pid" among the device's earlier `jobs` */
  const char* message;
  const av_pair* evidence;
  size_t evidence_count;
  int64_t unix_time; /* in seconds; 0 for now */
} av_history_event;

/* A `clear` that release 0.1.0 stored, and had not told the probe of. Times in this header are milliseconds of
 * CLOCK_MONOTONIC. */
typedef struct av_clear {
  const char* device; /* "" for all; mlx5_0 also stands for its ports */
  int64_t at_ms;      /* 0 if it was given before this boot */
} av_clear;

/* How a device did in the latest run of a check in `follows`. */
typedef struct av_outcome {
  const char* check; /* PROBE.CHECK */
  const char* device;
  int32_t is_busy;  /* 0: it passed. Else a job had it, so it was not tested. */
  int64_t began_ms; /* when that run began */
} av_outcome;

/* One run, in a process of its own. Call the functions from the thread that `run` was called on. */
typedef struct av_run av_run;
struct av_run {
  size_t size;       /* if it is less than that of your av_run, the daemon is older than the plugin */
  const char* root;  /* the folder that holds the node's files; "" for this machine's own */
  const char* state; /* what the last run passed to set_state, or "" */
  const char* part;  /* "" in the main run, else what the main run passed to add_part */

  /* Value `index` of an option, of "expect.KEY", or of "PROBE.OPTION" for a probe in `follows`. NULL past the last.
   * "driver_root" and "driver_library_dirs" (one value, joined by ':') are there if the config has them. */
  const char* (*setting)(const av_run*, const char* name, size_t index);
  /* A variable as the node's jobs would see it. NULL if unset, and always under --root. */
  const char* (*job_variable)(const av_run*, const char* name);

  /* Names the call that follows, so that a hang or crash can be pinned on it. NULL ends the step. */
  void (*step)(const av_run*, const char* call, const av_key*, int32_t kind);
  void (*finding)(const av_run*, const av_finding*);
  void (*metric)(const av_run*, const av_metric*);
  /* Main run only. At most 256 KiB of text. */
  void (*set_state)(const av_run*, const char* state);
  /* Main run only. Runs the probe again afterwards, in a fresh process with its own deadline. */
  void (*add_part)(const av_run*, const char* part);
  /* Says whether the node has any GPU or RDMA device. */
  void (*hardware)(const av_run*, int32_t present);
  /* Gives every failure of this process AV_ONSET_SECOND_TRY. Declaring that for each reason is more exact. */
  void (*retry_on_failure)(const av_run*, int32_t wanted);
  /* As add_part, for a part that calls into another vendor stack than the probe's own, and can get stuck on that. */
  void (*add_part_on)(const av_run*, const char* part, const char* driver);

  const char* boot_id;    /* the node's; "" if it has none */
  int64_t deep_budget_ms; /* how long heavy tests may take under `check --deep`; else 0 */
  /* Only for reading a state that release 0.1.0 stored. No later `clear` reaches a probe. */
  const av_clear* clears;
  size_t clear_count;
  const av_outcome* outcomes;
  size_t outcome_count;
  /* Says that this run reached a card. Its failures then stand while it is not reached, and end with another card. */
  void (*card)(const av_run*, const av_card*);
  /* Says that a driver was loaded or a device was reset at this time, which delays AV_ONSET_AFTER_START. */
  void (*started)(const av_run*, int64_t at_ms);

  /* For a probe with `can_replay`. */
  int32_t is_captured; /* not 0 under `accelvitals capture`, which keeps what is last passed to set_facts */
  /* What this process has gathered, as one JSON value of at most 1 MiB. */
  void (*set_facts)(const av_run*, const char* facts);
  /* Under `accelvitals replay`, such facts; else NULL. They may have been forged. The run must judge them, and must
   * neither look at this machine nor add parts. */
  const char* replayed_facts;

  void (*device)(const av_run*, const av_device*);
  void (*history_event)(const av_run*, const av_history_event*);

  /* How long the run may keep its devices under load; else 0. Its deadline is later by as much, but no one call may
   * take longer than the probe's timeout. An AV_STEP_OWN step with no key is shown as its progress. */
  int64_t load_ms;

  /* The probe's findings that the daemon holds, each with its memo or "". */
  const av_memo* holds;
  size_t hold_count;
  /* What was last passed to set_expected. The text is "" where `accelvitals forget` has retired the device since. */
  const av_memo* expected;
  size_t expected_count;
  /* Main run only. The devices that the node should go on having, and what each should have. At most 1,000. */
  void (*set_expected)(const av_run*, const av_memo*, size_t count);
};

typedef struct av_probe {
  uint32_t abi_version;
  size_t size;
  const char* name;
  uint32_t interval_ms, timeout_ms;
  const char* driver;    /* the vendor stack that it calls into, such as "nvidia"; NULL if it only reads files */
  const char* builds_on; /* names of probes, separated by spaces; may be NULL */
  uint32_t wake_on;      /* av_event bits */
  const av_option* options;
  size_t option_count;
  const av_reason* reasons;
  size_t reason_count;
  /* Returns NULL, or says why the run could not finish. */
  const char* (*run)(const av_run*);
  /* Plain words for a vendor's code that the probe knows, else NULL. May itself be NULL. */
  const char* (*explain)(const char* code);
  int32_t opt_in; /* not 0: it runs only where the config or --probe names it */
  /* Other probes' checks whose passes can end a fault that this one holds, as PROBE.CHECK, separated by spaces; may be
   * NULL. While this probe has a problem, it runs again after each such pass. */
  const char* follows;
  /* With AV_EVENT_KERNEL_LOG: only lines that hold one of these words, separated by spaces, wake it. NULL for all. */
  const char* log_words;

  const av_course* courses; /* one for each of `reasons`; may be NULL */
  /* Called in a fresh process after a call has hung. From files alone, it names a job that has the driver open, or
   * returns NULL. May itself be NULL. */
  const char* (*find_job)(const av_run*);
  int32_t can_replay; /* not 0: its runs follow `replayed_facts` */

  /* The rest is pooled: what any plugin declares, even a disabled one, holds for all probes. */
  const av_watch* watches;
  size_t watch_count;
  const av_expectation* expectations;
  size_t expectation_count;
  /* Patterns of environment variables, separated by spaces; may be NULL. */
  const char* unsafe_variables;  /* they make a library load other code, so no run gets them */
  const char* machine_variables; /* they describe this machine, so no run under --root gets them */

  /* Finds what the kinds in `options` cannot. It gets the probe's options as the config spells them, one pair for each
   * value, and must touch no device. It returns NULL, or an option's name and words such as "'port' takes 1 or 2". That
   * is then a mistake in the config. May itself be NULL. */
  const av_pair* (*check_options)(const av_pair* given, size_t count);

  /* Not 0: only a command of its own runs it. The daemon just holds the failures that the command hands over. */
  int32_t on_demand;
  int64_t load_role;     /* av_load_role. A narrower field would lie in the padding of the struct's earlier size. */
  int32_t runs_in_pause; /* not 0: it opens no device, and a driver upgrade or a reset does not make it fail */
  const av_relations* relations; /* one for each of `reasons`; may be NULL */
} av_probe;

__attribute__((visibility("default"))) const av_probe* accelvitals_probe(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif
