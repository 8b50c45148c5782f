#pragma once

#include "harness/expressions.hpp"

namespace bench {

/// The operations and types of the core suite.
using WorkloadRepertoire =
    Repertoire<Entry<Operation::add_relu>, Entry<Operation::add_relu, sinter::float16>, Entry<Operation::gated_gelu>,
               Entry<Operation::batch_norm_relu6>, Entry<Operation::instance_norm_relu>, Entry<Operation::l2_normalize>,
               Entry<Operation::residual_layer_norm>, Entry<Operation::softmax>, Entry<Operation::upsample_add>,
               Entry<Operation::preprocess, std::uint8_t>>;

}  // namespace bench
