// The files of the reductions' loops. Each needs those before it.

#include <sinter/simd/scan.hpp>

#include <sinter/simd/moments.hpp>

#include <sinter/simd/reducers.hpp>

#include <sinter/simd/folding_loop.hpp>
#include <sinter/simd/reduce_planes.hpp>

#include <sinter/simd/reducing_loop.hpp>
