---@meta csv
--- # The csv module

--- `require("csv")`. Rows are keyed by the header and keep its order. Cells are text.
---@class csv
local csv = {}

---@class CsvReadOptions
---@field delimiter? string One character. A comma, a semicolon, a tab or `|` is found without it.
---@field header? boolean|integer The header's line, or `false` if there is none: rows are then lists.
---@field columns? string[] The columns to keep, under these spellings. With no header, the names of all, in order.
---@field encoding? string Such as `windows-1252`. UTF-8 by default, and a byte order mark beats both.
---@field pad? boolean Give a short row empty cells at its end, and do not raise.
---@field totals? boolean Whether to keep a last row that looks like totals. Unless this is given, one raises.
---@field units? boolean The same, for a first row that looks like units or a second header.

---@class CsvEncodeOptions
---@field delimiter? string A comma by default.
---@field columns? string[] The columns that come first. Any others follow.
---@field header? boolean `false` leaves it out.
---@field bom? boolean Start with a byte order mark, by which Excel knows UTF-8.

---@class CsvWriteOptions: CsvEncodeOptions
---@field append? boolean Add to the file, in its own columns and delimiter. A field with no column there raises.

--- The rows of a file. What could be misread raises, with its line.
---@param path string
---@param options? CsvReadOptions
---@return table<string|integer, string>[]
function csv.read(path, options) end

--- The rows of a text.
---@param text string
---@param options? CsvReadOptions
---@return table<string|integer, string>[]
function csv.decode(text, options) end

--- Writes rows to a file, and makes its folders.
---@param path string
---@param rows table[]
---@param options? CsvWriteOptions
function csv.write(path, rows, options) end

--- Rows as text. A cell that a spreadsheet would run gets an apostrophe before it, which reading takes off.
---@param rows table[] Each has named fields or is a list. A table in a cell is written as JSON.
---@param options? CsvEncodeOptions
---@return string
function csv.encode(rows, options) end

return csv
