target_sources(gprelm PRIVATE
  box_group.cpp feature_map.cpp local_group.cpp network.cpp node_kinds.cpp pass.cpp ridge_group.cpp
  tree_group.cpp)
