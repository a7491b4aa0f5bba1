target_sources(gprelm PRIVATE
  dual.cpp evaluate.cpp gram_factor.cpp kernel_basis.cpp kernel_system.cpp noise.cpp posterior.cpp
  primal.cpp residuals.cpp rounded_gram.cpp rounder.cpp rounding.cpp)
