#include <gmock/gmock.h>

#include <random>

#include "reports/csv.h"
#include "shapes/selection.h"
#include "tests/shapes/reading.h"
#include "tests/testing/environment.h"

namespace gemmbench::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(CsvCatalog, ReadsAFileHoweverItWasSaved) {
  for (const char* text : {
           "name,m,n,k,a_type\nup,16,24576,3072,bf16\n",
           "name,m,n,k,a_type\nup,16,24576,3072,bf16",
           "\xef\xbb\xbfname,m,n,k,a_type\r\nup,16,24576,3072,bf16\r\n",
           "name,m,n,k,a_type\rup,16,24576,3072,bf16\r",
           "sep=;\nname;m;n;k;a_type\nup;16;24.576;3072,00;bf16\n",
           "name\tm\tn\tk\ta_type\nup\t16\t24 576\t3072\tbf16\n",
           "Our shapes, v2\n\n Name , M , N , K , A Type\n,,,,\n up , 16 , 24576 , 3072 , BF16\n\n",
           "\"name\",\"m\",\"n\",\"k\",\"dtype\"\n\"up\",\"16.0\",\"24,576\",3072,\"bf16\"\n",
           ",k,n,m,owner,a_type,name,\n0,3072,24576,16,ann,bf16,up,\n",
           "# name,m,n,k,a_type\nup,16,24576,3072,bf16\n# down,1,2,3,bf16\n",
           "|name|m|n|k|type|\n|:--|--:|---|---|---|\n| up | 16 | 24576 | 3072 | bf16 |\n",
           "name,shape,types\nup,16x24576x3072,\"bf16,bf16,f32\"\n",
       }) {
    EXPECT_THAT(cells(read_rows(text), {"name", "batch", "m", "n", "k", "b_type", "layout"}),
                ElementsAre("up 1 16 24576 3072 bf16 nt"))
        << text;
  }
}

TEST(CsvCatalog, NamesTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"m,n,k\n1,2,3\n\n4,five,6\n", "file:4: n must be a whole number, not 'five'"},
      {"name,m,n,k\n\"a\nb\",1,2,3\nc,1,2,\n", "file:4: k is missing"},
      {"m,n,k,a_type\n1,2,3,bf61\n", "file:2: unknown type 'bf61'; did you mean"},
      {"title\nm,n,k,layuot\n", "file:2: unknown column 'layuot'; did you mean 'layout'?"},
      {"m,n,k,transB\n1,2,3,T\n", "file:1: unknown column 'transB'"},
      {"name,m,n\nx,1,2\n", "file:1: the header has no column k"},
      {"name,m,n,k,count\na,1,2,3,4\nTotal,,,,4\n", "file:3: this row has no sizes"},
      {"m,n,k,M\n1,2,3,4\n", "file:1: two columns give m"},
      {"shape,m\n1x2x3,4\n", "file:2: m is given twice"},
      {"m,n,k\n1,024,2,3\n", "file:2: 4 cells, but the header has 3"},
      {"m;n;k\n1.000;2;3\n", "file:2: m must be a whole number, not '1.000'"},
      {"m,n,k\n2.125,2,3\n", "file:2: m must be a whole number, not '2.125'"},
      {"m,n,k,name\n1,2,3,\"open\n4,5,6,x\n", "file:2: a quote is never closed"},
      {"m,n,k\n99999999999,99999999999,1\n", "file:2: 99999999999x99999999999x1 overflows"},
      {"name,m,n,k\ncaf\xe9,1,2,3\n", "file:2: name is not UTF-8"},
      {std::string("\xff\xfem\0,\0n\0", 8), "file: not UTF-8 text"},
      {"m,n,k\n" + std::string(2 << 20, '1'), "file:2: the line is longer than 1.00 MiB"},
      {"m,n,k\n", "file: there is no GEMM in it"},
      {"\n", "file: it is empty"},
      {"1,2,3\n", "file: not a catalogue; expected"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(refusal(text), HasSubstr(message));
  }
}

TEST(CsvCatalog, ANameMayLookLikeBenchdnnsSizes) {
  for (const std::string name : {"m8n4k2", "mb8ic2oc4", "8x2:2x4"}) {
    EXPECT_THAT(
        cells(read_rows("name\tshape\ttypes\n" + name + "\t8x4x2\tbf16\n"), {"name", "a_type"}),
        ElementsAre(name + " bf16"));
  }
}

TEST(CsvCatalog, AddsTheCountsOfRepeatedRows) {
  EXPECT_THAT(cells(read_rows("m,n,k,count\n1,2,3,4\n5,6,7,\n1,2,3,\n"), {"m", "count"}),
              ElementsAre("1 5", "5 1"));
}

TEST(CsvCatalog, FollowsTheHeaderOfEachJoinedFile) {
  EXPECT_THAT(cells(read_rows("m,n,k\n1,2,3\nk,n,m\n4,5,6\n"), {"m", "n", "k"}),
              ElementsAre("1 2 3", "6 5 4"));
}

TEST(CsvCatalog, ReadsADecimalComma) {
  EXPECT_THAT(cells(read_rows("m;n;k;alpha\n1;2;3;-0,5\n"), {"alpha"}), ElementsAre("-0.5"));
}

TEST(CsvCatalog, CountsLinesAcrossReads) {
  // Each padding puts the end of the first read at another byte of a line, CR and LF included.
  for (size_t padding = 0; padding < 5; ++padding) {
    std::string text = "m,n,k" + std::string(padding, ' ') + "\r\n";
    for (int line = 0; line < 14000; ++line) {
      text += "# x\r\n";
    }
    EXPECT_THAT(refusal(text + "1,2,x\r\n"), HasSubstr("file:14002: k must be"));
  }
}

TEST(CsvCatalog, ReadsWhatShapesPrints) {
  const std::vector<PackedRow> rows =
      select_rows({.catalogs = {"gemma", "mx"},
                   .cases = {"m=4,n=8,k=D,lda=200,alpha=-1", "shape=2x3x4x5,b_batch_stride=0"}})
          .rows;
  EXPECT_EQ(read_rows(shapes_csv(rows)), unpacked(rows));
}

TEST(CsvCatalog, ReadsARunOfSeveralBackendsAsOneCatalogue) {
  const Workload workload = parse_workload({{"shape", "Dx2x3"}, {"tokens", "16"}, {"count", "28"}});
  const gemmbench::Run run = {
      .results = {{.workload = workload, .backend = "cpu", .message = "two,\n# \"lines\""},
                  {.workload = workload, .backend = "aie", .extra = {{"tiles", 4}}}}};
  EXPECT_THAT(cells(read_rows(results_csv(run)), {"m", "tokens", "count"}),
              ElementsAre("16 16 28"));
}

TEST(CsvCatalog, AnyNameSurvivesBeingPrintedAndRead) {
  const std::vector<std::string> pieces = {"=", "+",  "-",  "@",  "'", "\"", ",", ";", "#",
                                           " ", "\t", "\n", "\r", "é", "1",  "m", "|", "\x1b"};
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    Fields fields = {{"shape", "1x2x3"}};
    for (const char* key : {"name", "model"}) {
      for (size_t length = random() % 6; length > 0; --length) {
        fields[key] += pieces[random() % pieces.size()];
      }
    }
    const std::vector<Fields> rows = {to_fields(parse_workload(fields))};
    const std::string text = shapes_csv({rows.begin(), rows.end()});
    ASSERT_EQ(read_rows(text), rows) << text;
  }
}

TEST(Catalogs, ADamagedFileIsReadOrRefusedByName) {
  constexpr std::string_view bytes = "\"',;\n\r#=[]{}.xD019- \xff";
  std::mt19937 random(2);
  for (const std::string sample :
       {"name,shape,types,lda,count\n\"a,b\",2xDx4x8,\"bf16,mxfp4\",64,2\nc,1x2x3,i8,,\n",
        "[sets]\ns = [{m = [1, 2]}]\n[[gemm]]\neach = \"s\"\nn = \"D\"\nk = 3\nalpha = 0.5\n"}) {
    ASSERT_EQ(refusal(sample), "accepted");
    for (int round = 0; round < 2000; ++round) {
      std::string text = sample;
      for (int edit = 0; edit < 2; ++edit) {
        text.replace(random() % text.size(), random() % 3, random() % 2,
                     bytes[random() % bytes.size()]);
      }
      const std::string outcome = refusal(text);
      ASSERT_TRUE(outcome == "accepted" || outcome.starts_with("file:")) << outcome;
    }
  }
}

TEST(CsvCatalog, ReadsTheNightlyGemmaList) {
  SKIP_WITHOUT_SHARED_DATA();
  const std::vector<PackedRow> rows =
      select_rows({.catalogs = {shared_path("peers/gemma7b_night.csv")}}).rows;
  ASSERT_EQ(rows.size(), 56);
  EXPECT_EQ(cells(rows, {"name", "batch", "m", "n", "k", "a_type"}).back(),
            "attention_values 16 512 256 512 f32");
}

}  // namespace
}  // namespace gemmbench::testing
