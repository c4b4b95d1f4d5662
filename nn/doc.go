// Package nn holds neural networks, runs them and trains them, without Beam.
//
// A [Model] is a graph of ops and one flat vector of weights. A [Builder] makes
// one from layers, and [UnmarshalONNX] from a file. [Model.Run] does inference
// and a [Trainer] takes training steps. On CPUs of one [KernelTier], results are
// the same bit for bit whatever the number of threads.
//
// # What is promised
//
// [Sharing], [Trainer.SharedGradient], [Optimizer.Apply], [Checkpoint], [Pooling], [Model.AxisNames], [Model.TableOf], [Model.WithHeights] and the parts
// of a [Wrapper] are exported only for gradbeam's own packages, and may change in any release.
//
// # Plans
//
// The graph leaves dimensions such as the batch free. The first run with given
// shapes compiles a plan for them, in these passes:
//
//  1. Bind shapes. Each op checks its inputs and is lowered to calls of a few
//     kernels. Shape arithmetic is computed on the way, and reshapes become
//     aliases, and loops are unrolled. Layers that exporters spell as several
//     nodes, such as LayerNorm, hard-swish and in inference attention, become one call.
//  2. Choose layouts. Convolution, pooling and BatchNorm work channels-last, so
//     they are lowered between transposes. Those move past element-wise ops
//     until they cancel, or until a matrix product can read through them.
//  3. Fuse. Biases, residuals and activations become the epilogue of the product,
//     convolution or BatchNorm before them. In inference, BatchNorm and other
//     constant scales go into the weights, and a transformer leaves out the tokens
//     that are padding or that nothing reads.
//  4. Differentiate, in training, and fuse again. Only what depends on a trained
//     weight gets a gradient, so inputs get none. Kernels write gradients straight
//     into the flat vector; an embedding's gradient is indices and rows.
//  5. Fold. What depends on constants alone is computed once. That includes
//     packing weights that are not trained for their kernels, and the plans of a model
//     share the results.
//  6. Assign buffers. All else gets a place in one arena, reused as soon as it is
//     no longer read, and element-wise kernels work in place.
//
// A model or trainer keeps the 256 plans that it used last, and one arena for each
// run that it has had under way at once. If a shape depends on the elements of an
// input, a plan serves only runs with the same elements.
package nn
