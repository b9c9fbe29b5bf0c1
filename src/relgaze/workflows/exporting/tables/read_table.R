# Read an exported CSV table with the types of the codebook. Plain read.csv would turn
# participant 007 into 7, and the word NA into a missing value.
#
#   source("read_table.R")
#   words <- read_table("words", folder = ".")

read_table <- function(name, folder = ".") {
  # Text that a spreadsheet would run as a formula was written with an apostrophe before it.
  unguarded <- function(text) {
    formula <- "^'+([ \t\n\f\r]*[-+=@]|[\t\r\n])"
    harmless <- "^'*([-+]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?|-+|[+=@])\\z"
    at <- grepl(formula, text, perl = TRUE) & !grepl(harmless, text, perl = TRUE)
    text[at] <- substr(text[at], 2, nchar(text[at]))
    text
  }
  read_text <- function(name) {
    table <- read.csv(
      file.path(folder, paste0(name, ".csv")),
      colClasses = "character", na.strings = "", check.names = FALSE, encoding = "UTF-8"
    )
    table[] <- lapply(table, unguarded)
    setNames(table, unguarded(names(table)))
  }

  codebook <- read_text("codebook")
  codebook <- codebook[codebook$table == sub("_for_r$", "", name), ]
  table <- read_text(name)
  types <- codebook$type[match(names(table), codebook$column)]
  # R's own integers end at 2^31.
  is_number <- types %in% c("integer", "number")
  table[is_number] <- lapply(table[is_number], as.numeric)
  table[types %in% "boolean"] <- lapply(table[types %in% "boolean"], as.logical)
  table
}
