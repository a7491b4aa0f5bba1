/* usage: app fit|predict MODEL <TABLE
 *
 * TABLE has rows of five inputs and a target, with commas. Predictions have the command line's
 * columns. */

#include <gprelm/gprelm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { most_rows = 1000, inputs = 5, cols = inputs + 1, results = 5 };

static void check(gprelm_status status) {
  if (status == GPRELM_OK) return;
  fprintf(stderr, "%s\n", gprelm_last_error());
  exit(1);
}

static void print_predictions(const gprelm_model* model, const gprelm_view* x) {
  static double out[results][most_rows];
  const gprelm_output outputs[results] = {{GPRELM_MEAN, out[0], x->rows},
                                          {GPRELM_DEVIATION, out[1], x->rows},
                                          {GPRELM_LOWER, out[2], x->rows},
                                          {GPRELM_UPPER, out[3], x->rows},
                                          {GPRELM_NOVEL, out[4], x->rows}};
  check(gprelm_predict(model, x, NULL, outputs, results));
  for (int row = 0; row < x->rows; ++row) {
    printf("%.17g,%.17g,%.17g,%.17g,%g\n", out[0][row], out[1][row], out[2][row], out[3][row],
           out[4][row]);
  }
}

int main(int count, char** arguments) {
  static double table[most_rows * cols];
  int size = 0;
  char field[64];
  if (count != 3) return 2;
  while (size < most_rows * cols && scanf(" %63[^,\n],", field) == 1) {
    table[size++] = strtod(field, NULL);
  }
  const gprelm_rows rows = {
      .x = {table, size / cols, inputs, cols, 1, GPRELM_FLOAT64, GPRELM_HOST},
      .y = {table + inputs, size / cols, 1, cols, 1, GPRELM_FLOAT64, GPRELM_HOST}};
  gprelm_model* model = NULL;
  if (strcmp(arguments[1], "fit") == 0) {
    check(gprelm_fit(&rows, NULL, &model));
    check(gprelm_model_save(model, arguments[2]));
  } else {
    check(gprelm_model_load(arguments[2], &model));
    print_predictions(model, &rows.x);
  }
  gprelm_model_free(model);
}
