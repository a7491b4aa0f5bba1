target_sources(gprelm PRIVATE
  autoencoders.cpp random_layer.cpp grow/candidates.cpp grow/first_nodes.cpp grow/geometry.cpp
  grow/grow.cpp grow/hold_out.cpp grow/select.cpp)
