target_sources(gprelm PRIVATE
  feature_map.cpp network.cpp node_kinds.cpp pass.cpp ridge_group.cpp)
