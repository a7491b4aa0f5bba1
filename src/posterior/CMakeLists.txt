target_sources(gprelm PRIVATE
  cross_fit.cpp dual.cpp evaluate.cpp gram_factor.cpp kernel_basis.cpp kernel_system.cpp laplace.cpp
  late_whitening.cpp log_loss.cpp noise.cpp posterior.cpp primal.cpp residuals.cpp rounded_gram.cpp
  rank_one.cpp rounder.cpp rounding.cpp sketch.cpp target_noise.cpp)
