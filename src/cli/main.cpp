#include "cli/commands.hpp"
#include "cli/parser.hpp"
#include "cli/syntax.hpp"

int main(int argc, char** argv) {
  using namespace gprelm::cli;
  Parser parser("gprelm", "Regression and classification with error bars, in closed form.",
                "  gprelm generate friedman --rows 10000 -o data.csv\n"
                "  gprelm fit data.csv -o model.gprelm\n"
                "  gprelm predict model.gprelm data.csv\n");
  add_fit(parser, run_fit);
  add_predict(parser, run_predict);
  add_score(parser, run_score);
  add_cv(parser, run_cv);
  add_update(parser, run_update);
  add_merge(parser, run_merge);
  add_export(parser, run_export);
  add_info(parser, run_info);
  add_devices(parser, run_devices);
  add_generate(parser, run_generate);
  add_bench(parser, run_bench);
  return parser.run(argc, argv);
}
