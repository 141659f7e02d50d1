#include "host/study/table.hpp"

#include "tests/support.hpp"

namespace weightscape {
namespace {

struct Contents {
  Names header;
  std::vector<double> numbers;
};

Contents read(std::string_view table) {
  const TemporaryFolder folder;
  TableReader reader(folder.write("t.csv", table));
  reader.require_clear_first_row();
  Contents contents{reader.header(), {}};
  while (reader.next()) {
    for (std::size_t column = 0; column < reader.width(); ++column)
      contents.numbers.push_back(reader.number(column));
  }
  return contents;
}

TEST(Table, ReadsAlikeHoweverItWasSaved) {
  for (const char* table : {
           "a,b\n-0.5,1\n2,0.25\n",
           "\uFEFFa,b\r\n-0.5,1\r\n2,0.25",
           "a,b\r-0.5,1\r2,0.25\r",
           "a;b\n-0,5;1\n2;0,25\n",
           "sep=;\na;b\n-0.5;1\n2;0.25\n",
           "a\tb\n-0,5\t1\n2\t0,25\n",
           "\"a\",\"b\"\n\"-0,5\",\"1\"\n\"2\",\"0,25\"\n",
           "Run 7,,\n,,\n a , b ,\n\n\u22120.5, 1,\n,,\n+2 ,.25,\n\n",
           ",a,b\n0,-0.5,1.0\n1,2.0,0.25\n",
           "# a b\n-5.0e-01 1.0e+00\n2.0e+00  2.5e-01\n",
           "# made by hand\n# a,b\n-0.5,1\n# the next one\n2,0.25\n",
           "My table of patterns\na b\n-0.5 1\n2 0.25\n",
           "#seed,3\na,b\n-0.5,1\n2,0.25\n",
           "\"a\" \"b\"\n\"7\" -0.5 1\n\"3\" 2 0.25\n",
           "a\tb\n1\t-0.5\t1\n2\t2\t0.25\n",
           "a;b\nfirst;-0,5;1\nsecond;2;0,25\n",
       }) {
    SCOPED_TRACE(table);
    const Contents contents = read(table);
    EXPECT_EQ(contents.header, (Names{"a", "b"}));
    EXPECT_EQ(contents.numbers, (std::vector{-0.5, 1.0, 2.0, 0.25}));
  }
  EXPECT_EQ(read("0,1\n0.5,2\n1,0.5\n").numbers.size(), 6);
  EXPECT_EQ(read("My weights\n1 2 3\n4 5 6\n").numbers.size(), 6);
  EXPECT_EQ(read("#seed 3\n1 2\n3 4\n").numbers.size(), 4);
  EXPECT_EQ(read("\"a\n\n(cm)\",2nd\n1,2\n").header, (Names{"a\n\n(cm)", "2nd"}));
  EXPECT_EQ(read("my signal\n0\n0.5\n1\n").numbers.size(), 3);
}

TEST(Table, NamesTheLineAndCauseOfAFault) {
  for (const auto& [table, message] : std::vector<std::pair<std::string, std::string>>{
           {"a,b\n1,2\n3\n5,6\n", "t.csv:3: the row has 1 cells, but the table has 2"},
           {"a,b\n1\n3,4\n5,6\n", "t.csv:2: the row has 1 cells"},
           {"1,2\n3,4,5\n5,6\n", "t.csv:2: the row has 3 cells"},
           {"a,b\n1,2\n\n,4\n", "t.csv:4: the cell in column 'a' is empty"},
           {"a,b\n1,nan\n", "t.csv:2: \"nan\" in column 'b' is not a finite number"},
           {"a,b\nNA,NA\n1,2\n", "t.csv:2: \"NA\""},
           {"a,b\n1,2\n#N/A,2\n", "t.csv:3: \"#N/A\""},
           {"a\tb\n1,234\t2\n", "may mark decimals or thousands"},
           {"0,1\n0.5,2.0\n", "t.csv:1: \"0,1\" may be pandas' column numbers"},
           {"a\n1\n\"\"\n2\n", "t.csv:3: the cell in column 'a' is empty"},
           {"1.25-\n2\n", "t.csv:1: \"1.25-\""},
           {"0.5 V,0.2 V\n1,2\n", "t.csv:1: \"0.5 V\""},
           {"\uFF15\n2\n", "t.csv:1:"},
           {"a,b\n1,\"2\n3,4\n", "never closed"},
           {std::string("a\0,\0b\0", 6), "not UTF-8"},
       }) {
    const std::string& contents = table;
    EXPECT_CONTAINS(refusal([&] { read(contents); }), message);
  }
}

TEST(Table, AnyBytesAreReadOrRefused) {
  std::mt19937_64 random(1);
  constexpr std::string_view letters = "01a.,,;\t \"#\n\n\r-";
  int accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string table(random() % 24, ' ');
    for (char& letter : table) letter = letters[random() % letters.size()];
    accepted += refusal([&] { read(table); }) == "accepted" ? 1 : 0;
  }
  EXPECT_GT(accepted, 100);
  EXPECT_LT(accepted, 3000);
}

}  // namespace
}  // namespace weightscape
