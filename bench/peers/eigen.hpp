// To be included before Eigen.
#pragma once

// Eigen 3.4.0 fails to detect F16C under g++, and then converts float16 in software, forty times slower.
#if defined(__F16C__) && !defined(__clang__)
#define EIGEN_HAS_FP16_C
#endif
