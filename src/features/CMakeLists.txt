target_sources(gprelm PRIVATE
  box_group.cpp feature_map.cpp kernel_algebra.cpp kernel_group.cpp local_group.cpp network.cpp
  node_kinds.cpp pass.cpp ridge_group.cpp tree_group.cpp whole_rows.cpp)
