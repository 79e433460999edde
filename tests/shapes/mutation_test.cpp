#include <gmock/gmock.h>

#include <random>

#include "tests/shapes/fuzz_target.h"
#include "tests/testing/environment.h"

namespace gemmbench::testing {
namespace {

std::string mutated(std::string text, std::mt19937& random) {
  const std::vector<std::string> pieces = {"0",   "-1", "9223372036854775807",
                                           "?",   "x",  ":",
                                           ",",   "\"", "<",
                                           ">",   "{",  "}",
                                           "(",   ")",  "[",
                                           "]",   "\n", "\\\n",
                                           " ",   "*",  "--",
                                           "\xff"};
  for (size_t edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
    const size_t at = random() % text.size();
    const size_t length = random() % 8;
    const std::string copied = text.substr(random() % text.size(), random() % 40);
    switch (random() % 8) {
      case 0:
        text.resize(at);
        break;
      case 1:
        text.replace(at, length, copied);
        break;
      case 2:
        text.erase(at, length);
        break;
      default:
        text.replace(at, length % 2, pieces[random() % pieces.size()]);
    }
  }
  return text;
}

void mutate_samples(int rounds) {
  for (const auto& sample :
       std::filesystem::directory_iterator(source_path("tests/shapes/samples"))) {
    const std::string text = read_text(sample.path());
    std::mt19937 random(8);
    int accepted = 0;
    for (int round = 0; round < rounds; ++round) {
      const std::string damaged = mutated(text, random);
      ASSERT_NO_THROW(accepted += read_any_text(damaged) ? 1 : 0) << damaged;
    }
    EXPECT_GT(accepted, 0) << sample.path();
    EXPECT_LT(accepted, rounds) << sample.path();
  }
}

TEST(DamagedInput, IsReadOrRefused) {
  mutate_samples(400);
}

TEST(DamagedInputFull, IsReadOrRefused) {
  mutate_samples(10'000);
}

}  // namespace
}  // namespace gemmbench::testing
