// The tests' main where the GPU is interpreted and AVX-512 runs on AVX2. Both are too slow for the long
// suites.

#include <gtest/gtest.h>

int main(int argc, char** argv) {
  if (GTEST_FLAG_GET(filter) == "*") GTEST_FLAG_SET(filter, "Small/*/gpu:Small/*/avx512");
  ::testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
