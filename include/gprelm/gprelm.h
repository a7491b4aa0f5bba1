/* Gaussian-process extreme learning machines: the C99 API, and the stable binary interface.
 * There are N rows, D inputs and M outputs (targets, or classes). Text is UTF-8, and the library
 * copies any that you give it. */
#ifndef GPRELM_GPRELM_H
#define GPRELM_GPRELM_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming) */
#include <stdint.h>

#include "gprelm/version.h"

#define GPRELM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* GPRELM_VERSION of the library that is loaded. */
GPRELM_API int32_t gprelm_version(void);

/* Later releases may add statuses, so take any but GPRELM_OK as a failure. */
typedef enum gprelm_status {
  GPRELM_OK = 0,
  GPRELM_ERROR_ARGUMENT = 1,  /* A null pointer, a negative count, or an unknown constant. */
  GPRELM_ERROR_OPTION = 2,    /* An option is unknown, out of range, or does not apply. */
  GPRELM_ERROR_DATA = 3,      /* A wrong shape, or a value that is not allowed. */
  GPRELM_ERROR_FILE = 4,      /* A model file cannot be read or written, or is damaged. */
  GPRELM_ERROR_MEMORY = 5,    /* The job needs more memory than there is. */
  GPRELM_ERROR_DEVICE = 6,    /* The GPU is missing, or failed. */
  GPRELM_ERROR_NUMERICAL = 7, /* A factorisation broke down. */
  GPRELM_ERROR_OTHER = 8,     /* For example, the system refused to start a thread. */
  GPRELM_ERROR_CANCELLED = 9, /* Your progress callback asked for that. */
  GPRELM_ERROR_SOURCE = 10    /* Your source reported a failure. */
} gprelm_status;

/* The error and the warnings of the last call on this thread that returned a status, or "" if there
 * were none. The text stays valid until the thread's next such call. Each warning ends with a
 * newline. */
GPRELM_API const char* gprelm_last_error(void);
GPRELM_API const char* gprelm_last_warnings(void);

/* Where the value lies that the last error refused. Messages count from 1, but these count from 0,
 * and a source's rows from its first. They give "" and -1 unless one value was at fault. The table
 * is "x", "y", "weights", "groups" or "times". */
GPRELM_API const char* gprelm_last_error_table(void);
GPRELM_API int64_t gprelm_last_error_row(void);
GPRELM_API int64_t gprelm_last_error_column(void);

/* Where this thread's last successful gprelm_predict computed: "cpu" or "cuda:N". "" before any. */
GPRELM_API const char* gprelm_last_device(void);

enum { GPRELM_FLOAT64 = 0, GPRELM_FLOAT32 = 1 };
enum { GPRELM_HOST = 0, GPRELM_CUDA = 1 };

/* A table in your memory, which the library neither changes nor keeps. With the last four fields
 * left 0, it is a row-major array of doubles on the host. */
typedef struct gprelm_view {
  const void* data;
  int64_t rows;
  int64_t cols;
  int64_t row_stride; /* In elements, not bytes. Set both strides, or neither. */
  int64_t col_stride;
  int32_t type;   /* GPRELM_FLOAT64 or GPRELM_FLOAT32. */
  int32_t device; /* GPRELM_HOST, or GPRELM_CUDA plus the GPU's number. */
} gprelm_view;

typedef struct gprelm_rows {
  gprelm_view x;       /* N x D: numbers, or codes in the columns that have categories. */
  gprelm_view y;       /* N x M targets, or N x 1 class codes. */
  gprelm_view weights; /* N x 1 precisions, or all fields 0 for none. */
} gprelm_rows;

/* Rows with all that may go with them. As for weights, all fields 0 mean none. */
typedef struct gprelm_chunk {
  gprelm_rows rows;
  gprelm_view groups; /* N x 1 numbers. The model's errors are then those of new groups. */
  gprelm_view times;  /* N x 1, in any order and unit. They are then those of later rows. */
} gprelm_chunk;

/* Rows that come a chunk at a time. The library calls these functions only on the calling thread,
 * and gives them `user`. Either reports a failure by a negative result. Chunks of 10,000 rows or
 * more keep the library's threads busy. */
typedef struct gprelm_source {
  void* user;
  /* Goes back to the first row, before every pass, and returns 0. */
  int (*rewind)(void* user);
  /* Returns 0 at the end. Otherwise it sets the views of `chunk`, which comes filled with zeros,
   * and returns 1. Their memory must stay as it is until the next call. */
  int (*next)(void* user, gprelm_chunk* chunk);
} gprelm_source;

/* A column with categories holds codes that index them, from 0. An input may also hold -1 for
 * "none of these". */
typedef struct gprelm_column {
  const char* name; /* NULL becomes x1, x2, ... or y1, y2, ... */
  const char* const* categories;
  int64_t category_count;
} gprelm_column;

/* A single target with categories makes the task classification. In a schema that you give, a
 * count of 0 means plain numbers, as many as the rows have. */
typedef struct gprelm_schema {
  const gprelm_column* inputs;
  int64_t input_count;
  const gprelm_column* targets;
  int64_t target_count;
} gprelm_schema;

/* Settings by name; docs/c-api.md lists them. A call reads those that concern it, and checks their
 * ranges. Any function that reads options takes NULL for the defaults. */
typedef struct gprelm_options gprelm_options;

GPRELM_API gprelm_status gprelm_options_create(gprelm_options** result);
GPRELM_API void gprelm_options_free(gprelm_options* options); /* NULL is allowed. */

/* If one of these fails, it leaves the options as they were. */
GPRELM_API gprelm_status gprelm_options_set(gprelm_options* options, const char* name,
                                            const char* value);
GPRELM_API gprelm_status gprelm_options_set_number(gprelm_options* options, const char* name,
                                                   double value);
GPRELM_API gprelm_status gprelm_options_set_schema(gprelm_options* options,
                                                   const gprelm_schema* schema);

/* Told how much of a stage is done, out of a total that is 0 while it is unknown. It is called on
 * the calling thread, about five times a second or more, and returns 0 to go on, or anything else
 * to cancel. It must return, and not longjmp. */
typedef int (*gprelm_progress)(void* user, const char* stage, int64_t done, int64_t total);

/* For every call that is given these options. NULL removes the callback. */
GPRELM_API gprelm_status gprelm_options_set_progress(gprelm_options* options,
                                                     gprelm_progress progress, void* user);

/* A fitted model. It never changes, and any number of threads may use it. A function that makes
 * one sets `*result` to the new model, which you must free. On failure it sets `*result` to NULL.
 */
typedef struct gprelm_model gprelm_model;

GPRELM_API void gprelm_model_free(gprelm_model* model); /* NULL is allowed. */

GPRELM_API gprelm_status gprelm_fit(const gprelm_rows* rows, const gprelm_options* options,
                                    gprelm_model** result);

/* A fit reads its source several times, and fails unless each pass gives the same rows, in any
 * order. The other functions that take a source read it once. */
GPRELM_API gprelm_status gprelm_fit_source(const gprelm_source* source,
                                           const gprelm_options* options, gprelm_model** result);

/* Updating, fitting like and merging apply to the methods correlation and elm, and to models with
 * centres. */

/* A new model of the rows of `model` and these rows together. */
GPRELM_API gprelm_status gprelm_update(const gprelm_model* model, const gprelm_rows* rows,
                                       const gprelm_options* options, gprelm_model** result);
GPRELM_API gprelm_status gprelm_update_source(const gprelm_model* model,
                                              const gprelm_source* source,
                                              const gprelm_options* options, gprelm_model** result);

/* A model of these rows alone, with the schema, method, layer and sigma of `like`, so that the two
 * can be merged. */
GPRELM_API gprelm_status gprelm_fit_like(const gprelm_model* like, const gprelm_rows* rows,
                                         const gprelm_options* options, gprelm_model** result);
GPRELM_API gprelm_status gprelm_fit_like_source(const gprelm_model* like,
                                                const gprelm_source* source,
                                                const gprelm_options* options,
                                                gprelm_model** result);

/* One model of all the rows of `count` models, which must be alike, as gprelm_fit_like makes them.
 * It neither changes nor frees them. */
GPRELM_API gprelm_status gprelm_merge(gprelm_model* const* models, int64_t count,
                                      const gprelm_options* options, gprelm_model** result);

GPRELM_API gprelm_status gprelm_model_load(const char* path, gprelm_model** result);

/* The file appears whole or not at all. It holds some of the training rows. */
GPRELM_API gprelm_status gprelm_model_save(const gprelm_model* model, const char* path);

/* Writes a much smaller file that only predicts, and holds no training rows. */
GPRELM_API gprelm_status gprelm_model_export(const gprelm_model* model, const char* path);

/* Loading and saving, with the file's bytes in memory. Free `*bytes` with gprelm_bytes_free; on
 * failure it is NULL. */
GPRELM_API gprelm_status gprelm_model_from_bytes(const void* bytes, int64_t size,
                                                 gprelm_model** result);
GPRELM_API gprelm_status gprelm_model_to_bytes(const gprelm_model* model, void** bytes,
                                               int64_t* size);
GPRELM_API void gprelm_bytes_free(void* bytes); /* NULL is allowed. */

/* What `gprelm_predict` can compute, in the targets' own units. */
enum {
  GPRELM_MEAN = 1,        /* N x M. For classes, one-hot outputs (logistic: probabilities). */
  GPRELM_DEVIATION = 2,   /* N x M. The standard deviation of a new observation. */
  GPRELM_LOWER = 3,       /* N x M. The interval's lower bound. */
  GPRELM_UPPER = 4,       /* N x M. Its upper bound. */
  GPRELM_LABEL = 5,       /* N class codes. */
  GPRELM_PROBABILITY = 6, /* N x M, for classes. */
  GPRELM_NOVEL = 7,       /* N flags: 1 for a row unlike the training rows, else 0. */
  GPRELM_FUNCTION_DEVIATION = 8,  /* N x M. The function's own deviation, without the noise. */
  GPRELM_COVARIANCE = 9,          /* M x N x N. The function's covariance, for each output. */
  GPRELM_GRADIENT = 10,           /* N x M x D. The mean's derivatives. */
  GPRELM_DEVIATION_GRADIENT = 11, /* N x M x D. The derivatives of the function's deviation. */
  GPRELM_DRAWS = 12,    /* M x S x N, for any S. Joint draws of the function, by the option seed. */
  GPRELM_QUANTILES = 13 /* N x M x Q, for the Q probabilities of the option quantiles. */
};

typedef struct gprelm_output {
  int32_t quantity; /* GPRELM_MEAN, ... */
  double* values;   /* Row-major, on the host unless the option output_device names a GPU. */
  int64_t size;     /* The length of `values`: exactly as many as the quantity has. */
} gprelm_output;

/* Fills `count` outputs for the rows of `x` (N x D). On the CPU it allocates nothing after its
 * first call, with the exceptions that docs/service.md lists. */
GPRELM_API gprelm_status gprelm_predict(const gprelm_model* model, const gprelm_view* x,
                                        const gprelm_options* options, const gprelm_output* outputs,
                                        int64_t count);

/* The paper's two matrices. `values` and `size` are as in a gprelm_output. */

/* H, the outputs of the last hidden layer's L nodes at the rows of `x`: N x L. */
GPRELM_API gprelm_status gprelm_hidden_layer(const gprelm_model* model, const gprelm_view* x,
                                             const gprelm_options* options, double* values,
                                             int64_t size);

/* The prior covariance of each row of `x` with each row of `y`, or of `x` if `y` is NULL. */
GPRELM_API gprelm_status gprelm_kernel_matrix(const gprelm_model* model, const gprelm_view* x,
                                              const gprelm_view* y, const gprelm_options* options,
                                              double* values, int64_t size);

/* These results point into the model, and stay valid until it is freed. docs/c-api.md lists the
 * names that gprelm_model_text and gprelm_model_numbers take. */
GPRELM_API gprelm_status gprelm_model_schema(const gprelm_model* model, gprelm_schema* result);
GPRELM_API gprelm_status gprelm_model_text(const gprelm_model* model, const char* name,
                                           const char** result);

/* Writes the numbers of that name to `values`. `size` must be their count, which is 1 for most. */
GPRELM_API gprelm_status gprelm_model_numbers(const gprelm_model* model, const char* name,
                                              double* values, int64_t size);

/* A list of records, whose fields have the names that docs/c-api.md lists. Later releases may add
 * more. A function that makes one sets `*result` to it, which you must free, or on failure to NULL.
 */
typedef struct gprelm_report gprelm_report;

GPRELM_API void gprelm_report_free(gprelm_report* report);           /* NULL is allowed. */
GPRELM_API int64_t gprelm_report_count(const gprelm_report* report); /* 0 for NULL. */

/* A field of a record, counted from 0. A number that does not apply is NaN. Text stays valid until
 * the report is freed. */
GPRELM_API gprelm_status gprelm_report_number(const gprelm_report* report, int64_t record,
                                              const char* name, double* result);
GPRELM_API gprelm_status gprelm_report_text(const gprelm_report* report, int64_t record,
                                            const char* name, const char** result);

/* One record, of the model's scores on these rows. */
GPRELM_API gprelm_status gprelm_score(const gprelm_model* model, const gprelm_rows* rows,
                                      const gprelm_options* options, gprelm_report** result);
GPRELM_API gprelm_status gprelm_score_source(const gprelm_model* model, const gprelm_source* source,
                                             const gprelm_options* options, gprelm_report** result);

/* Repeated k-fold cross-validation of a whole table. There is a record for each point of the grid.
 */
GPRELM_API gprelm_status gprelm_cross_validate(const gprelm_chunk* table,
                                               const gprelm_options* options,
                                               gprelm_report** result);

/* A record for the CPU, then one for each GPU, or else one that says why there is none. */
GPRELM_API gprelm_status gprelm_devices(gprelm_report** result);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
