#include "io/sheet_survey.hpp"

#include <absl/strings/ascii.h>
#include <expat.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <exception>
#include <memory>
#include <new>

#include "base/column_letters.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"

namespace condjoin {
namespace {

constexpr size_t kMaxFilledCells = 50'000'000;
constexpr size_t kMaxBlankCells = 16'000'000;

std::string_view without_prefix(const char* name) {
  const char* colon = std::strchr(name, ':');
  return colon ? colon + 1 : name;
}

// The attributes of an XML element, by their names without a prefix.
class Attributes {
 public:
  explicit Attributes(const char** names_and_values) : pairs_(names_and_values) {}

  // The last of that name, or nothing.
  std::string_view operator[](std::string_view name) const {
    std::string_view value;
    for (const char** pair = pairs_; *pair; pair += 2) {
      if (without_prefix(pair[0]) == name) value = pair[1];
    }
    return value;
  }

 private:
  const char** pairs_;
};

// The number at the start of `text`, or `otherwise`. Its size keeps sums and products of a few in range.
size_t count_in(std::string_view text, size_t otherwise) {
  size_t count = otherwise;
  std::from_chars(text.begin(), text.end(), count);
  return std::min<size_t>(count, INT32_MAX);
}

// Streams a document through expat, to the handler's start(name, attributes), text(text) and end(name).
template <class Handler>
class XmlWalk {
 public:
  explicit XmlWalk(Handler& handler) : handler_(handler) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetStartElementHandler(parser_.get(), [](void* walk, const char* name, const char** attributes) {
      call(walk, [&](Handler& to) { to.start(without_prefix(name), Attributes(attributes)); });
    });
    XML_SetEndElementHandler(parser_.get(), [](void* walk, const char* name) {
      call(walk, [&](Handler& to) { to.end(without_prefix(name)); });
    });
    XML_SetCharacterDataHandler(parser_.get(), [](void* walk, const char* text, int size) {
      call(walk, [&](Handler& to) { to.text({text, static_cast<size_t>(size)}); });
    });
  }

  void run(const ReadBytes& read, std::string_view file) {
    std::vector<char> block(size_t{1} << 20);
    for (bool is_last = false; !is_last;) {
      check_interrupt();
      const size_t size = read_fully(read, block);
      is_last = size < block.size();
      const XML_Status status = XML_Parse(parser_.get(), block.data(), static_cast<int>(size), is_last);
      if (thrown_) std::rethrow_exception(thrown_);
      if (status == XML_STATUS_OK) continue;
      fail(ErrorKind::io, "source-file-unreadable", "{} is a damaged workbook: {} in its XML. Save it again.",
           file, XML_ErrorString(XML_GetErrorCode(parser_.get())));
    }
  }

 private:
  // An exception must not pass through expat's C.
  template <class Action>
  static void call(void* pointer, const Action& action) {
    XmlWalk& walk = *static_cast<XmlWalk*>(pointer);
    try {
      if (!walk.thrown_) action(walk.handler_);
    } catch (...) {
      walk.thrown_ = std::current_exception();
    }
  }

  Handler& handler_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  std::exception_ptr thrown_;
};

// Adds up what the sheets that are read will take in memory, and throws once it passes a limit.
class SheetBudget {
 public:
  explicit SheetBudget(std::string_view file) : file_(file) {}

  // A block of equal cells, each with `text_bytes`.
  void add_cells(size_t row, size_t column, size_t rows, size_t columns, size_t text_bytes) {
    top_ = std::min(top_, row);
    left_ = std::min(left_, column);
    bottom_ = std::max(bottom_, row + rows);
    right_ = std::max(right_, column + columns);
    filled_ += rows * columns;
    if (filled_ > kMaxFilledCells) {
      fail(ErrorKind::value, "limit-exceeded", "{} has over {} cells. Save the sheet as CSV.", file_,
           with_commas(kMaxFilledCells));
    }
    text_bytes_ += rows * columns * text_bytes;
    check_sheet_text(text_bytes_, file_);
  }

  void end_sheet() {
    if (bottom_ == 0) return;
    const size_t rows = bottom_ - top_, columns = right_ - left_;
    area_ += static_cast<double>(rows) * static_cast<double>(columns);
    if (area_ > static_cast<double>(filled_ + kMaxBlankCells)) {
      fail(ErrorKind::value, "limit-exceeded",
           "A sheet of {} spans {} rows and {} columns, with over {} blank cells. Delete the stray cells far "
           "from the table, or save the sheet as CSV.",
           file_, with_commas(rows), with_commas(columns), with_commas(kMaxBlankCells));
    }
    top_ = left_ = SIZE_MAX;
    bottom_ = right_ = 0;
  }

 private:
  std::string_view file_;
  size_t top_ = SIZE_MAX, left_ = SIZE_MAX, bottom_ = 0, right_ = 0;  // of this sheet's filled cells
  double area_ = 0;
  size_t filled_ = 0;
  size_t text_bytes_ = 0;
};

// <si><t>text</t></si> for each string.
struct SharedStrings {
  std::vector<size_t> sizes;

  void start(std::string_view name, Attributes) {
    if (name == "si") sizes.push_back(0);
  }
  void text(std::string_view text) {
    if (!sizes.empty()) sizes.back() += text.size();
  }
  void end(std::string_view) {}
};

// <row r="2"><c r="B2" t="type"><f>formula</f><v>value</v></c></row>. A row or cell without `r` follows the
// one before. The type "s" makes the value the number of a shared string, and <is> holds a string in place.
class XlsxSheet {
 public:
  XlsxSheet(std::span<const size_t> shared_string_sizes, bool awaits_calculation, std::string_view file)
      : budget(file), shared_string_sizes_(shared_string_sizes), awaits_calculation_(awaits_calculation) {}

  SheetSurvey survey;
  SheetBudget budget;

  void start(std::string_view name, Attributes attributes) {
    if (name == "c") {
      move_to(attributes["r"]);
      const std::string_view type = attributes["t"];
      cell_ = {.is_shared_string = type == "s", .is_formula_string = type == "str"};
    } else if (name == "v" || name == "is") {
      cell_.has_value = cell_.is_in_value = true;
    } else if (name == "f") {
      cell_.has_formula = true;
    } else if (name == "row") {
      rows_ = std::max<size_t>(1, count_in(attributes["r"], rows_ + 1));
      columns_ = 0;
    }
  }

  void text(std::string_view text) {
    constexpr size_t kLongestIndex = 20;
    if (!cell_.is_in_value) return;
    cell_.value_bytes += text.size();
    if (cell_.value_start.size() < kLongestIndex) cell_.value_start += text.substr(0, kLongestIndex);
  }

  void end(std::string_view name) {
    if (name == "v" || name == "is") cell_.is_in_value = false;
    if (name != "c" || (!cell_.has_value && !cell_.has_formula)) return;
    const size_t row = std::max<size_t>(rows_, 1) - 1, column = columns_ - 1;
    budget.add_cells(row, column, 1, 1, text_bytes());
    if (cell_.has_formula && !has_result()) survey.broken_cells.push_back({row, column});
  }

 private:
  struct Cell {
    bool is_shared_string = false;
    bool is_formula_string = false;
    bool has_formula = false;
    bool has_value = false;
    bool is_in_value = false;
    size_t value_bytes = 0;
    std::string value_start;
  };

  // `reference` is such as "B2", or empty.
  void move_to(std::string_view reference) {
    // More than any sheet has, so that the budget sees a cell that lies too far out.
    constexpr size_t kMostLetters = 6;
    const size_t letters = std::min<size_t>(
        std::ranges::find_if_not(reference, absl::ascii_isalpha) - reference.begin(), kMostLetters);
    columns_ = position_of_letters(reference.substr(0, letters), kMostLetters).value_or(columns_) + 1;
    rows_ = count_in(reference.substr(letters), rows_);
  }

  size_t text_bytes() const {
    if (!cell_.is_shared_string) return cell_.value_bytes;
    const size_t index = count_in(cell_.value_start, 0);
    return index < shared_string_sizes_.size() ? shared_string_sizes_[index] : 0;
  }

  bool has_result() const {
    if (awaits_calculation_ && cell_.value_start == "0") return false;
    return cell_.value_bytes > 0 || (cell_.has_value && cell_.is_formula_string);
  }

  std::span<const size_t> shared_string_sizes_;
  bool awaits_calculation_;
  size_t rows_ = 0, columns_ = 0;  // up to and with the current cell
  Cell cell_;
};

// <table name><table-row><table-cell value-type formula><p>shown text</p></table-cell></table-row></table>.
// A row or cell may stand for several equal ones, and a covered cell lies under a merged one.
class OdsSheets {
 public:
  explicit OdsSheets(std::string_view file) : budget_(file) {}

  std::map<std::string, SheetSurvey> surveys;

  void start(std::string_view name, Attributes attributes) {
    if (name == "table") {
      sheet_ = attributes["name"];
      row_ = 0;
    } else if (name == "table-row") {
      rows_ = count_in(attributes["number-rows-repeated"], 1);
      column_ = 0;
    } else if (is_cell(name)) {
      const std::string_view type = attributes["value-type"];
      cell_ = {.columns = count_in(attributes["number-columns-repeated"], 1),
               .text_bytes = attributes["string-value"].size(),
               .has_value = !type.empty(),
               .has_formula = !attributes["formula"].empty(),
               .is_error = type == "error"};
      const size_t spanned = count_in(attributes["number-rows-spanned"], 1);
      if (spanned > 1) surveys[sheet_].merged_cells.push_back({row_, column_, row_ + spanned - 1});
    } else if (name == "s") {
      cell_.text_bytes += count_in(attributes["c"], 1);  // a run of spaces
    } else if (name == "p") {
      cell_.is_shown = true;
    }
  }

  void text(std::string_view text) {
    constexpr size_t kLongestError = 15;
    cell_.text_bytes += text.size();
    if (cell_.is_error && cell_.is_shown && cell_.error.empty()) cell_.error = text.substr(0, kLongestError);
  }

  void end(std::string_view name) {
    if (name == "table") budget_.end_sheet();
    if (name == "table-row") row_ += rows_;
    if (is_cell(name)) end_cell();
  }

 private:
  struct Cell {
    size_t columns = 1;
    size_t text_bytes = 0;
    bool has_value = false;
    bool has_formula = false;
    bool is_error = false;
    bool is_shown = false;
    std::string error;
  };

  static bool is_cell(std::string_view name) { return name == "table-cell" || name == "covered-table-cell"; }

  void end_cell() {
    if (cell_.has_value || cell_.has_formula)
      budget_.add_cells(row_, column_, rows_, cell_.columns, cell_.text_bytes);
    if (cell_.is_error || (cell_.has_formula && !cell_.has_value && !cell_.is_shown)) {
      for (size_t i = 0; i < rows_ * cell_.columns; ++i)
        surveys[sheet_].broken_cells.push_back(
            {row_ + i / cell_.columns, column_ + i % cell_.columns, cell_.error});
    }
    column_ += cell_.columns;
  }

  SheetBudget budget_;
  std::string sheet_;
  size_t row_ = 0, column_ = 0;
  size_t rows_ = 1;  // that the current row stands for
  Cell cell_;
};

}  // namespace

std::vector<size_t> survey_shared_strings(const ReadBytes& xml, const std::string& file) {
  SharedStrings strings;
  XmlWalk(strings).run(xml, file);
  return std::move(strings.sizes);
}

SheetSurvey survey_xlsx_sheet(const ReadBytes& xml, std::span<const size_t> shared_string_sizes,
                              bool awaits_calculation, const std::string& file) {
  XlsxSheet sheet(shared_string_sizes, awaits_calculation, file);
  XmlWalk(sheet).run(xml, file);
  sheet.budget.end_sheet();
  return std::move(sheet.survey);
}

std::map<std::string, SheetSurvey> survey_ods_sheets(const ReadBytes& xml, const std::string& file) {
  OdsSheets sheets(file);
  XmlWalk(sheets).run(xml, file);
  return std::move(sheets.surveys);
}

}  // namespace condjoin
