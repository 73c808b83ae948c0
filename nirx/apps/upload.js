// The browser's side of `Upload` in files.py, which gives it `data`, `state`, `self` and the elements by their ids.
heading.textContent = data.label
input.multiple = data.multiple
self.status()

// Pairs of a path and a file, for a dropped file or everything in a dropped folder.
async function filesIn(entry) {
  if (entry.isFile) {
    return [[entry.fullPath.slice(1), await new Promise((done, fail) => entry.file(done, fail))]]
  }
  const reader = entry.createReader(), found = []
  while (found.length <= MOST_FILES) {  // a folder is listed in portions
    const portion = await new Promise((done, fail) => reader.readEntries(done, fail))
    if (!portion.length) break
    for (const inner of portion) found.push(...await filesIn(inner))
  }
  return found
}

const encoded = ([path, file]) => new Promise((done, fail) => {
  const reader = new FileReader()
  reader.onload = () => done([path, reader.result.split(";base64,")[1] ?? ""])
  reader.onerror = fail
  reader.readAsDataURL(file)
})

async function upload(lists) {
  if (!lists.length) return
  words.textContent = "Uploading…"
  try {
    const files = (await Promise.all(lists)).flat()
    const size = files.reduce((sum, [, file]) => sum + file.size, 0)
    const fits = size <= MOST_MEGABYTES * 1e6 && files.length <= MOST_FILES
    state.text = JSON.stringify(fits ? await Promise.all(files.map(encoded)) : null)
    state.place = 0
    self.received()
  } catch {
    words.textContent = "That cannot be read. Is it open in another program?"
  }
  input.value = ""
}

const named = (file) => [[file.name, file]]
const lightUp = (color) => zone.style.background = color
input.onchange = () => upload([...input.files].map(named))
zone.ondragleave = () => lightUp("")
zone.ondragover = (event) => {
  event.preventDefault()
  event.stopPropagation()  // JupyterLab would refuse the drop
  lightUp("#0072b222")
}
zone.ondrop = (event) => {
  event.preventDefault()
  event.stopPropagation()
  lightUp("")
  upload([...event.dataTransfer.items].filter((item) => item.kind == "file").map((item) => {
    const entry = item.webkitGetAsEntry()
    return entry?.isDirectory ? filesIn(entry) : named(item.getAsFile())
  }))
}
