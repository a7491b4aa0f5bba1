/* The release of these headers. gprelm_version() and gprelm::version() give the library's. */
#ifndef GPRELM_VERSION_H
#define GPRELM_VERSION_H

/* NOLINTBEGIN(modernize-macro-to-enum) */
#define GPRELM_VERSION_MAJOR 0
#define GPRELM_VERSION_MINOR 2
#define GPRELM_VERSION_PATCH 0
/* NOLINTEND(modernize-macro-to-enum) */
#define GPRELM_VERSION_STRING "0.2.0"

/* One number that rises with each release: 1.2.3 is 10203. */
#define GPRELM_VERSION \
  (10000 * GPRELM_VERSION_MAJOR + 100 * GPRELM_VERSION_MINOR + GPRELM_VERSION_PATCH)

#endif
