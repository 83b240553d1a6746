# Highway compiles each kernel for every target and picks one at run time. The kernels keep arrays
# of vectors, which SVE's sizeless ones cannot form.
add_library(fovea_simd INTERFACE)
target_link_libraries(fovea_simd INTERFACE hwy::hwy)
target_compile_definitions(fovea_simd INTERFACE HWY_WANT_AVX3_DL
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

# The algorithms, as ordinary functions. They form several libraries, so that a plugin neither waits
# for those that it does not call nor loads OpenCV for them.
function(algorithm_library name)
  cmake_parse_arguments(library "" "" "SOURCES;LINK" ${ARGN})
  list(TRANSFORM library_SOURCES PREPEND common/)
  add_library(${name} STATIC ${library_SOURCES})
  set_target_properties(${name} PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # The rest of a sanitized build is not optimized, which halves its compile time.
  target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections $<$<CONFIG:Sanitize>:-O1>)
  target_link_options(${name} INTERFACE LINKER:--gc-sections)
  target_include_directories(${name} PUBLIC .)
  target_link_libraries(${name} PUBLIC Fovea::sdk ${library_LINK} PRIVATE fovea_simd Eigen3::Eigen)
  enable_unity_build(${name})
endfunction()

algorithm_library(fovea_algorithms
  SOURCES box.cpp classifier.cpp dual_solver.cpp eigenvectors.cpp exponential.cpp files.cpp
          hog_cells.cpp kmeans.cpp linear_svm.cpp matching.cpp mining.cpp mixture.cpp
          mixture_fit.cpp modules.cpp moments.cpp nearest_centre.cpp neighbours.cpp packed_rows.cpp
          pca.cpp pixels.cpp products.cpp ranking.cpp segmentation.cpp trees.cpp vectors.cpp
          weight_pictures.cpp)
algorithm_library(fovea_coding_algorithms
  SOURCES cell_search.cpp clustering.cpp graph_eigenvectors.cpp kernel_map.cpp prototypes.cpp
          residuals.cpp shortlists.cpp
  LINK fovea_algorithms)
algorithm_library(fovea_detection_algorithms
  SOURCES cell_scan.cpp distance_transform.cpp grouping.cpp haar.cpp part_model.cpp part_scan.cpp
          pooling.cpp ridge.cpp selective_search.cpp suppression.cpp window_examples.cpp
          window_scan.cpp
  LINK fovea_algorithms opencv_imgproc)
algorithm_library(fovea_image_algorithms
  SOURCES dense_sift.cpp image_pyramid.cpp sift_grid.cpp
  LINK fovea_algorithms opencv_imgproc)

add_custom_target(fovea_plugins)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${FOVEA_PLUGIN_DIR})

# One folder, one plugin, with the target fovea_FOLDER.
function(bundled_plugin folder)
  cmake_parse_arguments(plugin "" "" "SOURCES;LINK" ${ARGN})
  list(TRANSFORM plugin_SOURCES PREPEND ${folder}/)
  fovea_add_plugin(fovea_${folder} ${plugin_SOURCES})
  set_target_properties(fovea_${folder} PROPERTIES OUTPUT_NAME ${folder})
  target_link_libraries(fovea_${folder} PRIVATE fovea_algorithms ${plugin_LINK})
  enable_unity_build(fovea_${folder})
  add_dependencies(fovea_plugins fovea_${folder})
  file(REMOVE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder}.missing)
  set_property(GLOBAL APPEND PROPERTY FOVEA_BUNDLED_PLUGINS ${folder})
endfunction()

# Leaves a note that Fovea shows when a graph uses a node whose name starts with `prefix`.
function(missing_plugin folder prefix library group)
  file(WRITE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder}.missing
    "${prefix}\nThis Fovea was built without ${library}. In its source folder, run "
    "'scripts/install-packages ${group}' and build it again; docs/installing.md has other ways")
  install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder}.missing DESTINATION ${FOVEA_PLUGIN_DIR})
  if(FOVEA_ALL_PLUGINS)
    message(FATAL_ERROR "The plugin ${folder} needs ${library}")
  endif()
endfunction()

bundled_plugin(boxes
  SOURCES draw.cpp from_scores.cpp label.cpp learn_threshold.cpp pool.cpp regress.cpp sample.cpp
          threshold.cpp
  LINK fovea_detection_algorithms opencv_imgproc)
bundled_plugin(classifiers
  SOURCES adaboost.cpp choose_labels.cpp constellation.cpp constellation_model.cpp
          forest.cpp kernel.cpp kernel_machines.cpp kernel_svm.cpp
          knn.cpp layers.cpp lbfgs.cpp linear_svm.cpp mined_svm.cpp mkl.cpp naive_bayes.cpp
          nearest_mean.cpp perceptron.cpp preconditioner.cpp reject.cpp semantic_space.cpp
          softmax.cpp tree_bayes.cpp tree_growing.cpp)
bundled_plugin(codebooks
  SOURCES agglomerative.cpp channels.cpp codebook.cpp groups.cpp kmeans.cpp mean_shift.cpp
          mixture.cpp spectral.cpp tree.cpp
  LINK fovea_coding_algorithms)
bundled_plugin(datasets
  SOURCES annotations.cpp box_sets.cpp cifar.cpp class_directories.cpp coco.cpp csv.cpp dataset.cpp
          decode.cpp decode_jpeg.cpp file_kinds.cpp file_list.cpp folders.cpp idx.cpp json_file.cpp
          labelme.cpp mask_pairs.cpp pairing.cpp path_names.cpp results.cpp scored.cpp table.cpp
          text_boxes.cpp text_lines.cpp unread_annotations.cpp voc.cpp yolo_config.cpp
  LINK ${CSV} JPEG::JPEG opencv_core PkgConfig::exif PkgConfig::xxhash PkgConfig::yaml_cpp
       pugixml::pugixml simdjson::simdjson ZLIB::ZLIB ${CMAKE_DL_LIBS})
bundled_plugin(descriptors
  SOURCES colour.cpp colour_cells.cpp colour_histogram.cpp dense_sift.cpp gist.cpp hog.cpp
          hog_cells.cpp lbp.cpp local.cpp orb.cpp oriented_edges.cpp patches.cpp pixels.cpp root.cpp
          segments.cpp sift.cpp tiles.cpp with_place.cpp
  LINK fovea_image_algorithms opencv_features2d opencv_imgproc)
bundled_plugin(detectors
  SOURCES dog.cpp edges.cpp fast.cpp grid.cpp harris.cpp orb.cpp
  LINK opencv_features2d opencv_imgproc)
bundled_plugin(encoders SOURCES fisher.cpp histogram.cpp spatial_pyramid.cpp vlad.cpp
  LINK fovea_coding_algorithms)
bundled_plugin(evaluators
  SOURCES classification.cpp coco.cpp confusion.cpp counts.cpp groups.cpp labels.cpp proposals.cpp
          retrieval.cpp verification.cpp voc.cpp)
bundled_plugin(images
  SOURCES blur.cpp convert.cpp crop.cpp depth.cpp equalise.cpp mirror.cpp pyramid.cpp
          random_crop.cpp resize.cpp
  LINK fovea_image_algorithms opencv_imgproc)
bundled_plugin(inspection SOURCES evaluator.cpp heat_map.cpp novelty.cpp verdict.cpp LINK opencv_imgproc)
bundled_plugin(matching
  SOURCES alignment.cpp instances.cpp inverted_index.cpp search.cpp
  LINK opencv_calib3d opencv_imgproc)
bundled_plugin(nms SOURCES greedy.cpp soft.cpp vote.cpp
  LINK fovea_detection_algorithms)
bundled_plugin(objects
  SOURCES boost_stumps.cpp cascade.cpp cascade_scan.cpp deformable_parts.cpp sliding_window.cpp
          template.cpp
  LINK fovea_detection_algorithms fovea_image_algorithms opencv_imgproc)
bundled_plugin(pretrained SOURCES faces.cpp people.cpp LINK opencv_imgproc opencv_objdetect)
target_compile_definitions(fovea_pretrained PRIVATE
  FACE_CASCADE="${OpenCV_INSTALL_PATH}/share/opencv4/haarcascades/haarcascade_frontalface_alt2.xml")
bundled_plugin(proposals SOURCES grid.cpp selective_search.cpp
  LINK fovea_detection_algorithms)
bundled_plugin(vectors
  SOURCES concatenate.cpp descriptor_pca.cpp kernel_map.cpp lda.cpp normalise.cpp pca.cpp plsa.cpp
          rbm.cpp standardise.cpp tf_idf.cpp topics.cpp
  LINK fovea_coding_algorithms Boost::headers)
bundled_plugin(video
  SOURCES read.cpp top_patches.cpp video_io.cpp write.cpp write_each.cpp
  LINK opencv_imgcodecs opencv_imgproc)
add_subdirectory(video/ffmpeg)

if(XGBOOST AND OpenMP_CXX_FOUND)
  bundled_plugin(boosting SOURCES boosted_trees.cpp
    LINK ${XGBOOST} nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)
else()
  missing_plugin(boosting classifier.boosted_trees XGBoost build)
endif()
include(Networks.cmake)

add_library(fovea_codecs MODULE
  datasets/decode_jpeg2000.cpp datasets/decode_opencv.cpp datasets/decode_png.cpp
  datasets/decode_tiff.cpp datasets/decode_webp.cpp)
set_target_properties(fovea_codecs PROPERTIES
  OUTPUT_NAME codecs PREFIX "" CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/datasets)
target_include_directories(fovea_codecs PRIVATE .)
target_link_libraries(fovea_codecs PRIVATE
  Fovea::sdk opencv_imgcodecs PkgConfig::openjpeg PkgConfig::tiff PkgConfig::webp PNG::PNG)
enable_unity_build(fovea_codecs)
add_dependencies(fovea_datasets fovea_codecs)
