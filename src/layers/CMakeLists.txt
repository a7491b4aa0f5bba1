target_sources(gprelm PRIVATE
  autoencoders.cpp categories.cpp combinations.cpp effect_table.cpp random_layer.cpp shaping_rows.cpp
  grow/candidates.cpp grow/first_nodes.cpp grow/geometry.cpp grow/grow.cpp grow/hold_out.cpp
  grow/select.cpp
  mixed/bins.cpp mixed/boosting.cpp mixed/box_search.cpp mixed/forests.cpp mixed/mixed_layer.cpp
  mixed/prior_judge.cpp mixed/priors.cpp mixed/proposals.cpp mixed/tree.cpp
  process/blend.cpp process/evidence.cpp process/search.cpp)
