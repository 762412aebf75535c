// Disks that fail, or that cannot be written to.
import { isRoutine } from '../levels.ts';
import { captured, type Signature, says } from './signature.ts';

export const DISKS: Signature[] = [
  {
    kind: 'disk-failing',
    severity: 'critical',
    words: [
      'Remounting filesystem read-only',
      'I/O error, dev ',
      'Buffer I/O error',
      'input/output error',
      'disk I/O error',
    ],
    isOfNode: true,
    read: says(
      'A disk failed to read or write',
      "Read the kernel's log, check the device and its file system, and drain the node.",
      // Machines probe for a floppy and a CD, and a closed terminal gives the same error.
      /^(?!.*(?:dev (?:fd|sr|loop)\d|\/dev\/pt))/,
    ),
  },
  {
    kind: 'read-only-filesystem',
    severity: 'warning',
    words: ['ead-only file system'],
    isOfProgram: true,
    read: (line) =>
      isRoutine(line)
        ? undefined
        : {
            seen: 'A program could not write, since the file system is read-only',
            item: captured(/(?:open|mkdir|write) (\/[-\w./]{1,200}):/, line),
            advice:
              "In a container with readOnlyRootFilesystem, mount an emptyDir there. On a node, look in the kernel's log for a failing disk.",
          },
  },
];
