#include "onnx/operators.hpp"

#include <algorithm>
#include <ranges>
#include <string_view>

namespace fovea {
namespace {

/// Without StringNormalizer, whose attribute `locale` can be a path.
constexpr std::string_view standard_operators =
    "Abs Acos Acosh Add Affine AffineGrid And ArgMax ArgMin Asin Asinh Atan Atanh Attention "
    "AveragePool BatchNormalization Bernoulli BitCast BitShift BitwiseAnd BitwiseNot BitwiseOr "
    "BitwiseXor BlackmanWindow Cast CastLike CausalConvWithState Ceil Celu CenterCropPad Clip "
    "Col2Im Compress Concat ConcatFromSequence Constant ConstantOfShape Conv ConvInteger "
    "ConvTranspose Cos Cosh Crop CumProd CumSum DFT DeformConv DepthToSpace DequantizeLinear "
    "DequantizePacked Det Div Dropout DynamicQuantizeLinear DynamicSlice Einsum Elu Equal Erf Exp "
    "Expand Expm1 EyeLike Flatten Floor GRU Gather GatherElements GatherND GeGLU Gelu Gemm "
    "GlobalAveragePool GlobalLpPool GlobalMaxPool Greater GreaterOrEqual GridSample "
    "GroupNormalization GroupedMatMul HammingWindow HannWindow HardSigmoid HardSwish Hardmax "
    "Identity If ImageDecoder ImageScaler InstanceNormalization IsInf IsNaN LRN LSTM "
    "LayerNormalization LeakyRelu Less LessOrEqual LinearAttention Log Log1p LogCumSumExp "
    "LogSoftmax Loop LpNormalization LpPool MatMul MatMulInteger Max MaxPool MaxRoiPool MaxUnpool "
    "Mean MeanVarianceNormalization MelWeightMatrix Min Mish Mod Mul Multinomial Neg "
    "NegativeLogLikelihoodLoss NonMaxSuppression NonZero Not OneHot Optional OptionalGetElement "
    "OptionalHasElement Or PRelu Pack Pad ParametricSoftplus Pow QLinearConv QLinearMatMul "
    "QuantizeLinear RMSNormalization RNN RandomNormal RandomNormalLike RandomUniform "
    "RandomUniformLike Range Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax "
    "ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare RegexFullMatch Relu Reshape Resize "
    "ReverseSequence RoiAlign RotaryEmbedding Round STFT Scale ScaledTanh Scan Scatter "
    "ScatterElements ScatterND Selu SequenceAt SequenceConstruct SequenceEmpty SequenceErase "
    "SequenceInsert SequenceLength SequenceMap Shape Shrink Sigmoid Sign "
    "SimplifiedLayerNormalization Sin Sinh Size Slice Softmax SoftmaxCrossEntropyLoss Softplus "
    "Softsign SpaceToDepth Split SplitToSequence Sqrt Squeeze StringConcat StringSplit Sub Sum "
    "SwiGLU Swish Tan Tanh TensorScatter TfIdfVectorizer ThresholdedRelu Tile TopK Transpose "
    "Trilu Unique Unpack Unsqueeze Upsample Where Xor";

constexpr std::string_view machine_learning_operators =
    "ArrayFeatureExtractor Binarizer CastMap CategoryMapper DictVectorizer FeatureVectorizer "
    "Imputer LabelEncoder LinearClassifier LinearRegressor Normalizer OneHotEncoder SVMClassifier "
    "SVMRegressor Scaler TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor ZipMap";

/// What ONNX Runtime's optimizers and quantizers write. EPContext, for one, names a file.
constexpr std::string_view microsoft_operators =
    "Attention BiasAdd BiasGelu BiasSoftmax BiasSplitGelu CDist ConvTransposeWithDynamicPads "
    "CropAndResize DequantizeLinear DynamicQuantizeLSTM DynamicQuantizeMatMul "
    "EmbedLayerNormalization ExpandDims FastGelu FusedConv FusedGemm FusedMatMul "
    "GatherBlockQuantized GatherND Gelu GemmFastGelu GridSample GroupNorm GroupQueryAttention "
    "Inverse MatMulBnb4 MatMulInteger16 MatMulIntegerToFloat MatMulNBits MaxpoolWithMask "
    "MultiHeadAttention NhwcConv NhwcFusedConv NhwcMaxPool Pad QAttention "
    "QEmbedLayerNormalization QGemm QLinearAdd QLinearAveragePool QLinearConcat QLinearConv "
    "QLinearGlobalAveragePool QLinearLeakyRelu QLinearMul QLinearReduceMean QLinearSigmoid "
    "QLinearSoftmax QLinearWhere QuantizeLinear QuickGelu Range RotaryEmbedding SkipGroupNorm "
    "SkipLayerNormalization SkipSimplifiedLayerNormalization TransposeMatMul Trilu UnfoldTensor "
    "Unique";

constexpr std::string_view blocked_layout_operators =
    "AveragePool Conv GlobalAveragePool GlobalMaxPool MaxPool ReorderInput ReorderOutput Upsample";

std::string_view get_allowed_operators(std::string_view domain) {
  if (is_standard_domain(domain)) return standard_operators;
  if (domain == "ai.onnx.ml") return machine_learning_operators;
  if (domain == "com.microsoft") return microsoft_operators;
  if (domain == "com.microsoft.nchwc") return blocked_layout_operators;
  return {};
}

}  // namespace

bool is_name_listed(std::string_view names, std::string_view name) {
  return std::ranges::any_of(names | std::views::split(' '),
                             [&](auto entry) { return std::string_view(entry) == name; });
}

bool is_standard_domain(std::string_view domain) {
  return domain.empty() || domain == "ai.onnx";
}

bool is_builtin_domain(std::string_view domain) {
  return !get_allowed_operators(domain).empty();
}

bool is_operator_allowed(std::string_view domain, std::string_view name) {
  return is_name_listed(get_allowed_operators(domain), name);
}

}  // namespace fovea
