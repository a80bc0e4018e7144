---@meta fs
--- # The fs module

--- `require("fs")`. Content is bytes, and paths are relative to the working folder.
---@class fs
local fs = {}

---@class FileStat
---@field kind "file"|"folder"|"other" For a link, the kind of what it leads to.
---@field size integer In bytes.
---@field modified? integer Milliseconds since 1970.

---@class ListOptions
---@field glob? string Such as `*.csv`, matched with each name. One with a slash is matched with the path in the folder.
---@field recursive? boolean Look in the folders inside it too, but not through links.

---@class RemoveOptions
---@field recursive? boolean Remove a folder with all that it holds.

---@class TransferOptions
---@field overwrite? boolean Replace a file that is there.

--- A whole file.
---@param path string
---@return string
function fs.read(path) end

--- Replaces a file in one step, and makes its folders. A secret is refused.
---@param path string
---@param content string
function fs.write(path, content) end

--- Adds to the end of a file, and makes it and its folders. A secret is refused.
---@param path string
---@param content string
function fs.append(path, content) end

--- Whether a file or a folder is there.
---@param path string
---@return boolean
function fs.exists(path) end

--- Describes a file or a folder, or gives `nil` if there is none.
---@param path string
---@return FileStat?
function fs.stat(path) end

--- The paths of the files and folders in a folder, sorted. Each starts with `folder`.
---@param folder string
---@param options? ListOptions
---@return string[]
function fs.list(folder, options) end

--- Makes a folder and those above it, unless they are there.
---@param path string
function fs.mkdir(path) end

--- Removes a file, a link or an empty folder, and tells whether it was there.
---@param path string
---@param options? RemoveOptions
---@return boolean
function fs.remove(path, options) end

--- Moves a file or a folder, and makes the folders above its new place.
---@param from string
---@param to string
---@param options? TransferOptions
function fs.rename(from, to, options) end

--- Copies a file, and makes the folders above the copy.
---@param from string
---@param to string
---@param options? TransferOptions
function fs.copy(from, to, options) end

return fs
