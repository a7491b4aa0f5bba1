#include "tables/read/containers.hpp"

#include <array>
#include <string_view>

namespace gprelm::tables {
namespace {

using namespace std::string_view_literals;

struct Container {
  std::string_view mark;
  std::string_view name;
  std::string_view unpacker{};  ///< A command that writes its contents to standard output.
  std::size_t offset = 0;
};

// NOLINTBEGIN(modernize-raw-string-literal): these are bytes.
constexpr auto containers = std::to_array<Container>({
    {"\xFD\x37zXZ", "compressed with xz", "xzcat"},
    {"\x28\xB5\x2F\xFD", "compressed with Zstandard (zstd)", "zstdcat"},
    {"\x04\x22\x4D\x18", "compressed with LZ4 (lz4)", "lz4cat"},
    {"\x1F\x9D", "compressed with compress (.Z)", "zcat"},
    {"\x1F\x8B", "compressed twice with gzip", "zcat"},
    {"PK\3\4", "a zip archive (.xlsx, .ods and .npz files are)"},
    {"7z\xBC\xAF", "a 7-Zip (7z) archive"},
    {"Rar!\x1A", "a RAR archive"},
    {"\xD0\xCF\x11\xE0", "an Excel (.xls) workbook"},
    {"ARROW1\0"sv, "an Arrow (Feather) file"},
    {"FEA1\0"sv, "a Feather file"},
    {"\xFF\xFF\xFF\xFF", "an Arrow stream"},
    {"PARE\x1C", "an encrypted Parquet file"},
    {"Obj\1", "an Avro file"},
    {"\x89HDF", "an HDF5 file"},
    {"CDF\1", "a NetCDF file"},
    {"CDF\2", "a NetCDF file"},
    {"SQLite format 3", "an SQLite database"},
    {"MATLAB 5.0 MAT-file", "a MATLAB file"},
    {"MATLAB 7.3 MAT-file", "a MATLAB file"},
    {"RDX2\n", "R's data (.RData)"},
    {"RDX3\n", "R's data (.RData)"},
    {"X\n\0\0"sv, "R's data (.rds)"},
    {"<stata_dta>", "a Stata file"},
    {"$FL2", "an SPSS file"},
    {"$FL3", "an SPSS file"},
    {"HEADER RECORD*******", "a SAS transport file"},
    {"\x80\2", "a Python pickle"},
    {"\x80\3", "a Python pickle"},
    {"\x80\4", "a Python pickle"},
    {"\x80\5", "a Python pickle"},
    {"%PDF-", "a PDF document"},
    {"<?xml", "XML"},
    {"<!DOCTYPE", "HTML"},
    {"<!doctype", "HTML"},
    {"<html", "HTML"},
    {"<table", "HTML"},
    {"{\"", "JSON"},
    {"[{", "JSON"},
    {"{\n", "JSON"},
    {"[\n", "JSON"},
});

constexpr auto binary_containers = std::to_array<Container>({
    {"ORC", "an ORC file"},
    {"ustar", "a tar archive", "tar -xOf", 257},
    {"\xC2\xEA\x81\x60", "a SAS data set (.sas7bdat)", "", 12},
    {"{\"__metadata__\"", "a model (in the safetensors format)", "", 8},
});
// NOLINTEND(modernize-raw-string-literal)

[[noreturn]] void refuse(const Input& input, const Container& container) {
  fail(Code::data, "{} is {}, which cannot be read as a table; {}", input.name(), container.name,
       container.unpacker.empty()
           ? "give a CSV, Parquet or .npy file"
           : fmt::format("unpack it first, as in `{} FILE | gprelm ... -`", container.unpacker));
}

}  // namespace

void refuse_container(Input& input) {
  // A digit for the size of its blocks lies between the two parts of this mark.
  if (input.starts_with("BZh") && input.peek(10).ends_with("1AY&SY"))
    refuse(input, {"", "compressed with bzip2", "bzcat"});
  for (const Container& container : containers) {
    if (input.starts_with(container.mark)) refuse(input, container);
  }
}

void refuse_binary_container(const Input& input) {
  const std::string_view bytes = input.held();
  for (const Container& container : binary_containers) {
    if (bytes.size() > container.offset &&
        bytes.substr(container.offset).starts_with(container.mark))
      refuse(input, container);
  }
}

}  // namespace gprelm::tables
