// Import and export against the rules of the Arrow C data and stream interfaces.
#include <gtest/gtest.h>

#include "arrow/export.hpp"
#include "arrow/import.hpp"
#include "arrow/read.hpp"
#include "kernels/gather.hpp"
#include "tables.hpp"

namespace condjoin::fixtures {
namespace {

// An array and its field, as a foreign producer would describe them.
struct Node {
  const char* format;
  int64_t length = 0;
  std::vector<const void*> buffers;
  int64_t offset = 0;
  int64_t null_count = 0;
  std::vector<Node> children;

  ArrowSchema schema;
  ArrowArray array;
  std::vector<ArrowSchema*> schemas;
  std::vector<ArrowArray*> arrays;

  void link() {
    for (Node& child : children) {
      child.link();
      schemas.push_back(&child.schema);
      arrays.push_back(&child.array);
    }
    const auto forbidden = [](auto*) { ADD_FAILURE() << "Only the producer may release a child."; };
    schema = {format, nullptr, nullptr, 0, std::ssize(children), schemas.data(), nullptr, forbidden};
    array = {length,        null_count, offset,   std::ssize(buffers), std::ssize(children), buffers.data(),
             arrays.data(), nullptr,    forbidden};
  }
};

// A stream of one batch, and then the end or `status`. It notes what is released.
class Producer {
 public:
  explicit Producer(Node batch) : batch_(std::move(batch)) { batch_.link(); }

  ArrowArrayStream* stream() { return &stream_; }
  Table read() { return StreamReader(&stream_).read_all(); }

  int status = 0;
  const char* message = nullptr;
  int calls = 0;
  std::vector<std::string> released;

 private:
  template <class Struct>
  static Producer& of(Struct* held) {
    return *static_cast<Producer*>(held->private_data);
  }
  template <class Struct>
  static void note(Struct* held, const char* what) {
    of(held).released.emplace_back(what);
    held->release = nullptr;
  }

  static int get_schema(ArrowArrayStream* self, ArrowSchema* out) {
    *out = of(self).batch_.schema;
    out->private_data = self->private_data;
    out->release = [](ArrowSchema* schema) { note(schema, "schema"); };
    return 0;
  }

  static int get_next(ArrowArrayStream* self, ArrowArray* out) {
    out->release = nullptr;
    if (of(self).calls++ > 0) return of(self).status;
    *out = of(self).batch_.array;
    out->private_data = self->private_data;
    out->release = [](ArrowArray* array) { note(array, "array"); };
    return 0;
  }

  Node batch_;
  ArrowArrayStream stream_{get_schema, get_next, [](ArrowArrayStream* self) { return of(self).message; },
                           [](ArrowArrayStream* self) { note(self, "stream"); }, this};
};

using Names = std::vector<std::string>;
using Texts = std::vector<std::string_view>;
constexpr int64_t kValues[] = {0, 1, 2, 3, 4, 5, 6, 7};
constexpr uint8_t kAllButFour = 0b1110'1111;
constexpr Row kReversed[] = {2, 1, 0};

Texts texts_of(const Column& column) {
  Texts texts(column.size());
  read_text(column, 0, texts.size(), texts.data());
  return texts;
}

Table round_trip(const Table& table) {
  ArrowArrayStream stream;
  export_table(table, &stream);
  return StreamReader(&stream).read_all();
}

TEST(ArrowImport, OffsetsOfBatchAndColumnAddUpAndAnUnknownNullCountKeepsTheBitmap) {
  Producer producer({"+s", 3, {nullptr}, 2, 0, {{"l", 6, {&kAllButFour, kValues}, 1, -1}}});
  const Table table = producer.read();
  EXPECT_EQ(cells_of(round_trip(table).columns[0]), (Integers{3, std::nullopt, 5}));
  EXPECT_EQ(cells_of(take(table.columns[0], kReversed)), (Integers{5, std::nullopt, 3}));
}

TEST(ArrowImport, OffsetsOfNestedArraysAddUp) {
  constexpr int32_t kOffsets[] = {0, 1, 1, 3, 4};
  const Node pairs{"+w:2", 3, {nullptr}, 1, 0, {{"l", 8, {nullptr, kValues}}}};
  Producer lists({"+l", 3, {nullptr, kOffsets}, 1, 0, {{"l", 5, {nullptr, kValues}, 3}}}), fixed(pairs);
  const auto items = [](Producer& producer) {
    const Column taken = take(producer.read().columns[0], kReversed);
    return cells_of(Column("", make_type("l"), taken.chunks()[0].children));
  };
  EXPECT_EQ(items(lists), (Integers{6, 4, 5}));
  EXPECT_EQ(items(fixed), (Integers{6, 7, 4, 5, 2, 3}));
}

TEST(ArrowImport, BuffersNeedNoAlignment) {
  alignas(8) char bytes[sizeof(kValues) + 1];
  std::memcpy(bytes + 1, kValues, sizeof(kValues));
  Producer producer({"l", 3, {nullptr, bytes + 1}});
  EXPECT_EQ(cells_of(take(producer.read().columns[0], kReversed)), (Integers{2, 1, 0}));
}

TEST(ArrowImport, EmptyBuffersMayBeAbsent) {
  constexpr int32_t kZeros[4] = {};
  Producer blank({"u", 3, {nullptr, kZeros, nullptr}});
  const Column taken = take(blank.read().columns[0], kReversed);
  EXPECT_EQ(texts_of(taken), Texts(3, ""));
  EXPECT_NE(texts_of(taken)[0].data(), nullptr);

  const Node nothing{"l", 0, {nullptr, nullptr}};
  for (const Node& empty :
       {nothing, Node{"b", 0, {nullptr, nullptr}}, Node{"u", 0, {nullptr, nullptr, nullptr}},
        Node{"vu", 0, {nullptr, nullptr, nullptr}}, Node{"n"},
        Node{"+l", 0, {nullptr, nullptr}, 0, 0, {nothing}}}) {
    Producer producer(empty);
    const Table padded = round_trip(take(producer.read(), std::array{kNoRow}, true));
    uint8_t is_null = 0;
    read_nulls(padded.columns[0], 0, 1, &is_null);
    EXPECT_EQ(is_null, 1) << empty.format;
  }
}

TEST(ArrowImport, ViewsOfSeveralChunksKeepTheirDataBuffersAndSizes) {
  const std::string_view first = "..the first long value", second = "the second long value";
  const int64_t sizes[] = {std::ssize(first), std::ssize(second)};
  const auto view = [](std::string_view data, uint32_t buffer, uint32_t offset) {
    return StringView{uint32_t(data.size() - offset), load_at<uint32_t>(&data[offset], 0), buffer, offset};
  };
  // What lies under a null is not defined.
  const StringView views[] = {view(second, 1, 0), {99, 0, 77, 88}, view(first, 0, 2)},
                   other = view(second, 0, 0);
  const uint8_t validity = 0b101;
  Producer a({"vu", 3, {&validity, views, first.data(), second.data(), sizes}, 0, 1});
  Producer b({"vu", 1, {nullptr, &other, second.data(), sizes + 1}});
  const Table taken =
      round_trip(take(concatenate(std::vector{b.read(), a.read()}), std::array<Row, 4>{3, 2, 1, 0}));
  EXPECT_EQ(texts_of(taken.columns[0]), (Texts{first.substr(2), "", second, second}));
  const auto& buffers = taken.columns[0].chunks()[0].buffers;
  ASSERT_EQ(buffers.size(), 2 + 3 + 1);
  const auto* listed = static_cast<const int64_t*>(buffers.back());
  EXPECT_EQ(std::vector(listed, listed + 3), (std::vector{sizes[1], sizes[0], sizes[1]}));
}

TEST(ArrowImport, MalformedArraysAreRefusedAndReleased) {
  constexpr int32_t kOffsets[] = {0, 2, 9};
  const Node two{"l", 2, {nullptr, kValues}};
  const std::vector<Node> cases{
      {"l", 2, {nullptr, nullptr}},
      {"b", 2, {nullptr, nullptr}},
      {"l", 2, {nullptr}},
      {"l", 2, {nullptr, kValues}, 0, 1},
      {"l", 2, {nullptr, kValues}, -1},
      {"u", 2, {nullptr, kOffsets, nullptr}},
      {"vu", 2, {nullptr, kValues, kValues, nullptr}},
      {"d:9,2,7", 2, {nullptr, kValues}},
      {"w:-1", 2, {nullptr, kValues}},
      {"+l", 2, {nullptr, kOffsets}},
      {"+l", 2, {nullptr, kOffsets}, 0, 0, {two}},
      {"+w:2", 2, {nullptr}, 0, 0, {two}},
      {"+s", 2, {nullptr}, 1, 0, {two}},
      {"+s", 1, {&kAllButFour}, 4, 1, {{"l", 8, {nullptr, kValues}}}},
      {nullptr},
  };
  for (const Node& malformed : cases) {
    Producer producer(malformed);
    EXPECT_EQ(code_of([&] { producer.read(); }), "input-unreadable") << &malformed - cases.data();
    EXPECT_EQ(producer.released,
              producer.calls ? (Names{"schema", "array", "stream"}) : (Names{"schema", "stream"}));
  }
}

TEST(ArrowImport, ABatchIsReleasedOnceByItsLastUser) {
  Producer producer({"+s", 3, {nullptr}, 0, 0, {{"l", 3, {nullptr, kValues}}}});
  std::optional<Table> passed_on = round_trip(producer.read());
  EXPECT_EQ(producer.stream()->release, nullptr);
  EXPECT_EQ(producer.released, (Names{"schema", "stream"}));
  passed_on.reset();
  EXPECT_EQ(producer.released, (Names{"schema", "stream", "array"}));
  EXPECT_EQ(code_of([&] { producer.read(); }), "input-unreadable");
}

TEST(ArrowImport, AnEndedStreamIsNotAskedAgain) {
  Producer producer({"l", 3, {nullptr, kValues}});
  StreamReader reader(producer.stream());
  reader.read_all();
  EXPECT_FALSE(reader.next());
  EXPECT_EQ(producer.calls, 2);
}

TEST(ArrowImport, StreamErrorsKeepTheirCause) {
  const auto failure = [](int status, const char* message) -> std::string {
    Producer producer({"l", 3, {nullptr, kValues}});
    producer.status = status;
    producer.message = message;
    try {
      producer.read();
    } catch (const std::exception& error) {
      EXPECT_EQ(producer.released, (Names{"schema", "array", "stream"}));
      return error.what();
    }
    return "";
  };
  EXPECT_NE(failure(EIO, "the disk is gone").find("the disk is gone"), std::string::npos);
  EXPECT_NE(failure(EIO, nullptr).find(std::strerror(EIO)), std::string::npos);
  EXPECT_EQ(failure(ENOMEM, nullptr), std::bad_alloc().what());
}

Table three_rows() { return {{column_of<int64_t>("x", "l", Integers{1, std::nullopt, 3})}, 3}; }

TEST(ArrowExport, MovedChildrenOutliveTheirParentsAndTheStream) {
  const size_t before = held_bytes();
  {
    ArrowArrayStream stream;
    export_table(three_rows(), &stream);
    ArrowSchema schema;
    ArrowArray batch;
    ASSERT_EQ(stream.get_schema(&stream, &schema), 0);
    ASSERT_EQ(stream.get_next(&stream, &batch), 0);
    const Owned<ArrowSchema> field(schema.children[0]);
    const Owned<ArrowArray> column(batch.children[0]);
    stream.release(&stream);
    schema.release(&schema);
    batch.release(&batch);
    EXPECT_TRUE(!stream.release && !schema.release && !batch.release);
    EXPECT_STREQ(field.name, "x");
    EXPECT_EQ(field.metadata, nullptr);
    EXPECT_EQ(column.null_count, -1);
    EXPECT_EQ(load_at<int64_t>(column.buffers[1], 2), 3);
  }
  EXPECT_EQ(held_bytes(), before);
}

TEST(ArrowExport, AFailedStreamStaysFailed) {
  const auto status_after = [](const std::function<Table()>& first, const char* cause) {
    Owned<ArrowArrayStream> stream;
    export_stream(
        three_rows(), [&, calls = 0]() mutable { return calls++ ? three_rows() : first(); }, &stream);
    Owned<ArrowArray> batch;
    const int status = stream.get_next(&stream, &batch);
    const char* message = stream.get_last_error(&stream);
    EXPECT_TRUE(cause ? message && std::strstr(message, cause) : !message);
    EXPECT_EQ(stream.get_next(&stream, &batch), status);
    return status;
  };
  EXPECT_EQ(status_after([]() -> Table { throw std::runtime_error("stopped"); }, "stopped"), EINVAL);
  EXPECT_EQ(status_after([]() -> Table { throw std::bad_alloc(); }, "out-of-memory"), ENOMEM);
  EXPECT_EQ(status_after([]() -> Table { throw 1; }, nullptr), ECANCELED);
  const auto other_type = [] { return Table{{column_of<int8_t>("x", "c", Integers{1})}, 1}; };
  EXPECT_EQ(status_after(other_type, "limit-exceeded"), EINVAL);
}

}  // namespace
}  // namespace condjoin::fixtures
